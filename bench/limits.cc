// hearth_limits THREADS: the machine's peak rates of int8 arithmetic and of reading memory, as JSON. The arithmetic is
// that of the instruction set that Hearth chooses, or that HEARTH_ISA names.

#include <chrono>
#include <cstring>
#include <format>
#include <iostream>

#include "base/mapping.h"
#include "base/thread_pool.h"
#include "kernels/instruction_set.h"

namespace hearth {
namespace {

/// Reads a word of each cache line. Several streams keep more reads in flight than one.
double read_bytes(const std::byte* bytes, std::size_t size) {
  constexpr std::size_t kStreams = 4;
  constexpr std::size_t kLineBytes = 64;
  for (std::size_t at = 0; at < size / kStreams; at += kLineBytes) {
    for (std::size_t stream = 0; stream < kStreams; ++stream)
      static_cast<void>(*reinterpret_cast<const volatile int*>(bytes + stream * size / kStreams + at));
  }
  return static_cast<double>(size);
}

/// Billions a second, at best. `work(thread)` returns how many it did.
template <typename Work>
double best_rate(ThreadPool& pool, const Work& work) {
  double best = 0;
  for (int attempt = 0; attempt < 20; ++attempt) {
    std::atomic<double> done = 0;
    const auto start = std::chrono::steady_clock::now();
    pool.for_each(pool.size(), [&](int task, int /*worker*/) { done += work(task); });
    best = std::max(best,
                    done / std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

void print_limits(int threads) {
  constexpr std::size_t kShare = std::size_t{256} << 20;
  ThreadPool pool(threads);
  const Mapping memory = Mapping::zeroed(threads * kShare);
  std::memset(memory.data(), 1, memory.size());
  const double arithmetic =
      best_rate(pool, [](int) { return kernels::chosen_instruction_set().multiply_at_peak(10'000'001); });
  const double reading = best_rate(pool, [&](int task) { return read_bytes(memory.data() + task * kShare, kShare); });
  std::cout << std::format("{{\"int8_gops\": {:.0f}, \"memory_gb_per_s\": {:.1f}}}\n", arithmetic, reading);
}

}  // namespace
}  // namespace hearth

int main(int argc, char** argv) try {
  hearth::print_limits(argc > 1 ? std::stoi(argv[1]) : 1);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
