#pragma once

#include <algorithm>
#include <numeric>
#include <span>

namespace hearth::cpu {

/// XAttention's choice for one block of queries. `mass` is its estimated attention to each block of keys, its own
/// last. Keeps the first and the last `forced`, then the heaviest until `threshold` of the whole is kept. `room` has a
/// place for each block, and the result is its start, in ascending order.
inline std::span<int> choose_blocks(std::span<const float> mass, float threshold, std::span<int> room, int forced = 1) {
  const int blocks = static_cast<int>(mass.size());
  std::iota(room.begin(), room.begin() + blocks, 0);
  if (blocks <= 1 + forced || threshold >= 1) return room.first(blocks);

  int count = 1 + forced;
  std::rotate(room.begin() + 1, room.begin() + blocks - forced, room.begin() + blocks);
  std::sort(room.begin() + count, room.begin() + blocks,
            [&](int a, int b) { return mass[a] != mass[b] ? mass[a] > mass[b] : a < b; });
  const float wanted = threshold * std::accumulate(mass.begin(), mass.end(), 0.F);
  float kept = std::accumulate(mass.end() - forced, mass.end(), mass.front());
  for (; count < blocks && kept < wanted; ++count) kept += mass[room[count]];
  std::ranges::sort(room.first(count));
  return room.first(count);
}

}  // namespace hearth::cpu
