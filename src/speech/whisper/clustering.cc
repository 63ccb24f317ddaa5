#include "speech/whisper/clustering.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

namespace hearth::speech {
namespace {

constexpr float kFar = std::numeric_limits<float>::infinity();

/// Of rows whose width is a multiple of 16. Separate sums let the compiler use vectors.
float squared_distance(std::span<const float> a, std::span<const float> b) {
  std::array<float, 16> sums{};
  for (std::size_t at = 0; at < a.size(); at += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) {
      const float difference = a[at + lane] - b[at + lane];
      sums[lane] += difference * difference;
    }
  }
  return std::accumulate(sums.begin(), sums.end(), 0.F);
}

std::vector<std::vector<int>> join_closest(const graph::Output& rows, int count, int groups) {
  // A cost that is not a number, from damaged weights, must still let the groups join.
  const auto bounded = [](float cost) { return std::min(std::numeric_limits<float>::max(), cost); };
  std::vector costs(count, std::vector(count, kFar));
  std::vector<std::vector<int>> members(count);
  for (int a = 0; a < count; ++a) {
    members[a] = {a};
    for (int b = 0; b < a; ++b) costs[a][b] = costs[b][a] = bounded(squared_distance(rows.row(a), rows.row(b)));
  }
  std::vector<int> nearest(count);
  const auto find_nearest = [&](int a) { nearest[a] = std::ranges::min_element(costs[a]) - costs[a].begin(); };
  std::vector<int> alive(count);
  std::iota(alive.begin(), alive.end(), 0);
  std::ranges::for_each(alive, find_nearest);

  while (std::ssize(alive) > groups) {
    const int kept = std::ranges::min(alive, {}, [&](int a) { return costs[a][nearest[a]]; });
    const int gone = nearest[kept];
    const float joining = costs[kept][gone];
    std::erase(alive, gone);
    for (const int other : alive) {
      // Lance and Williams's update.
      const float a = members[kept].size(), b = members[gone].size(), c = members[other].size();
      const float cost = ((a + c) * costs[kept][other] + (b + c) * costs[gone][other] - c * joining) / (a + b + c);
      if (other != kept) costs[kept][other] = costs[other][kept] = bounded(cost);
      costs[other][gone] = kFar;
    }
    std::ranges::copy(std::exchange(members[gone], {}), std::back_inserter(members[kept]));
    // A joined group is never nearer to a third than the nearer of its parts was.
    for (const int other : alive) {
      if (nearest[other] == kept || nearest[other] == gone) find_nearest(other);
    }
  }
  std::erase(members, std::vector<int>());
  return members;
}

}  // namespace

std::vector<Membership> cluster_rows(const graph::Output& rows, int count, int groups) {
  std::vector<Membership> memberships(count);
  int group = 0;
  for (const std::vector<int>& members : join_closest(rows, count, groups)) {
    std::vector<float> mean(rows.width);
    for (const int row : members) std::ranges::transform(mean, rows.row(row), mean.begin(), std::plus());
    for (float& value : mean) value /= members.size();
    for (const int row : members) memberships[row] = {group, squared_distance(rows.row(row), mean)};
    ++group;
  }
  return memberships;
}

}  // namespace hearth::speech
