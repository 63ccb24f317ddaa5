#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

namespace hearth::speech {

struct StageTime {
  std::string name;
  double milliseconds = 0;
};

struct StageSettings {
  int repeats = 5;
  /// Steps that the time per token is the mean of.
  int tokens = 64;
};

/// The median time of `repeats` calls, after one that warms up.
template <typename Work>
double median_milliseconds(int repeats, const Work& work) {
  work();
  std::vector<double> times;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace hearth::speech
