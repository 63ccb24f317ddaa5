#pragma once

#include <vector>

#include "graph/program.h"

namespace hearth::speech {

struct Membership {
  int group = 0;
  /// The squared distance from the group's mean.
  float distance = 0;
};

/// Sorts the first `count` rows into `groups` groups by Ward's method, which always joins the two whose merging adds
/// least to the spread. A row unlike all others so stays in a group of its own.
std::vector<Membership> cluster_rows(const graph::Output& rows, int count, int groups);

}  // namespace hearth::speech
