#pragma once

#include <span>
#include <vector>

namespace hearth::speech {

/// Pairs the words of two texts, given as numbers that are equal for equal words. For each of the first, gives the
/// index of the same word in the second, or -1. The indices rise. It prefers long runs to scattered words, so a passage
/// that only one text has stays in one piece.
std::vector<int> match_words(std::span<const int> first, std::span<const int> second);

}  // namespace hearth::speech
