#pragma once

#include <map>
#include <string>

#include "backends/feed/context.h"
#include "backends/ggml/tensors.h"

namespace hearth::ggml {

/// A KV cache, whose keys and values are each [width, rows].
class KvCache {
 public:
  KvCache(int width, int rows, ggml_type type, ggml_backend_t device);

  ggml_tensor* keys() const { return keys_; }
  ggml_tensor* values() const { return values_; }
  int rows() const { return static_cast<int>(keys_->ne[1]); }
  /// Into the first rows.
  void copy_from(const KvCache& shorter);

 private:
  Block block_{2};
  ggml_tensor* keys_;
  ggml_tensor* values_;
};

/// Its tensors are made by the runs that need them, which hold the device's lock.
struct Context final : feed::Context {
  /// Makes or grows the cache, so that it has at least that many rows.
  void reserve(const graph::State& cache, int rows, ggml_type type, ggml_backend_t device);

  std::map<std::string, KvCache> caches;
  /// Of each cross-attention KV cache. On the host, a bias of zeros can be seen to need no mask.
  std::map<std::string, std::vector<float>> key_biases;
};

}  // namespace hearth::ggml
