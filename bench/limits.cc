// hearth_limits THREADS: the machine's peak rates of int8 arithmetic and of reading memory, as JSON.

#include <chrono>
#include <cstring>
#include <format>
#include <iostream>

#include "base/mapping.h"
#include "base/thread_pool.h"

#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SCALAR)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "limits.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hearth::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Returns the operations done. Without VNNI the sums are never widened, which no real product can do.
double multiply_bytes(int rounds) {
  const hn::ScalableTag<std::int32_t> i32;
  const hn::Repartition<std::int16_t, decltype(i32)> i16;
  auto weights = hn::Set(hn::Repartition<std::uint8_t, decltype(i32)>(), 3);
  const auto codes = hn::Set(hn::Repartition<std::int8_t, decltype(i32)>(), rounds);
  hn::Vec<decltype(i32)> sums[12] = {};
  for (int round = 0; round < rounds; ++round) {
    for (auto& sum : sums) {
      if constexpr (HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3_DL) {
        sum = hn::BitCast(i32, hn::BitCast(i16, sum) + hn::SatWidenMulPairwiseAdd(i16, weights, codes));
      } else {
        sum = hn::SumOfMulQuadAccumulate(i32, weights, codes, sum);
      }
#if HWY_ARCH_X86
      asm volatile("" : "+v"(sum.raw), "+v"(weights.raw));
#else
      asm volatile("" : "+w"(sum.raw), "+w"(weights.raw));
#endif
    }
  }
  return 2.0 * rounds * std::size(sums) * sizeof codes;
}

double read_bytes(const std::byte* bytes, std::size_t size) {
  // Several streams keep more reads in flight than one.
  constexpr std::size_t kStreams = 4;
  const hn::ScalableTag<std::uint8_t> u8;
  auto sum = hn::Zero(u8);
  for (std::size_t at = 0; at < size / kStreams; at += hn::Lanes(u8)) {
    for (std::size_t stream = 0; stream < kStreams; ++stream) {
      sum += hn::Load(u8, reinterpret_cast<const std::uint8_t*>(bytes) + stream * size / kStreams + at);
    }
  }
  hwy::PreventElision(hn::GetLane(sum));
  return static_cast<double>(size);
}

}  // namespace hearth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hearth {

HWY_EXPORT(multiply_bytes);
HWY_EXPORT(read_bytes);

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
  const double arithmetic = best_rate(pool, [](int) { return HWY_DYNAMIC_DISPATCH(multiply_bytes)(10'000'001); });
  const double reading = best_rate(
      pool, [&](int task) { return HWY_DYNAMIC_DISPATCH(read_bytes)(memory.data() + task * kShare, kShare); });
  std::cout << std::format("{{\"int8_gops\": {:.0f}, \"memory_gb_per_s\": {:.1f}}}\n", arithmetic, reading);
}

}  // namespace hearth

int main(int argc, char** argv) try {
  hearth::print_limits(argc > 1 ? std::stoi(argv[1]) : 1);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
#endif
