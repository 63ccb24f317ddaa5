#include "backends/ggml/context.h"

namespace hearth::ggml {

KvCache::KvCache(int width, int rows, ggml_type type, ggml_backend_t device)
    : keys_(ggml_new_tensor_2d(block_.arena.get(), type, width, rows)),
      values_(ggml_new_tensor_2d(block_.arena.get(), type, width, rows)) {
  block_.allocate(device);
}

void KvCache::copy_from(const KvCache& shorter) {
  std::vector<std::byte> bytes(ggml_nbytes(shorter.keys_));
  for (const auto& [from, to] : {std::pair(shorter.keys_, keys_), {shorter.values_, values_}}) {
    ggml_backend_tensor_get(from, bytes.data(), 0, bytes.size());
    ggml_backend_tensor_set(to, bytes.data(), 0, bytes.size());
  }
}

void Context::reserve(const graph::State& cache, int rows, ggml_type type, ggml_backend_t device) {
  const auto old = caches.find(cache.name);
  if (old != caches.end() && old->second.rows() >= rows) return;
  KvCache larger(cache.width, rows, type, device);
  if (old != caches.end()) larger.copy_from(old->second);
  caches.insert_or_assign(cache.name, std::move(larger));
}

}  // namespace hearth::ggml
