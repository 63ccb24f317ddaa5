#include "speech/script/word_diff.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>

#include "base/caller.h"

namespace hearth::speech {
namespace {

/// The table of a direct comparison takes a byte for each pair of words.
constexpr std::size_t kMaxCells = std::size_t{1} << 25;

struct Place {
  int first;
  int second;
};

class WordMatcher {
 public:
  WordMatcher(std::span<const int> first, std::span<const int> second)
      : first_(first), second_(second), matches_(first.size(), -1) {}

  std::vector<int> run() && {
    match({0, 0}, {static_cast<int>(first_.size()), static_cast<int>(second_.size())});
    return std::move(matches_);
  }

 private:
  void match(Place from, Place to) {
    if (static_cast<std::size_t>(to.first - from.first) * (to.second - from.second) <= kMaxCells)
      return compare(from, to);
    const Place middle = middle_anchor(from, to);
    match(from, middle);
    match(middle, to);
  }

  /// The middle of the longest rising chain of the phrases that each text has just once, as in patience diff. Texts
  /// without any are simply halved.
  Place middle_anchor(Place from, Place to) const {
    constexpr int kRepeated = -2;
    std::map<std::array<int, 4>, std::array<int, 2>> places;
    const auto add = [&](std::span<const int> words, int begin, int end, int side) {
      for (int at = begin + 1; at + 4 <= end; ++at) {
        int& place = places.try_emplace({words[at], words[at + 1], words[at + 2], words[at + 3]}, std::array{-1, -1})
                         .first->second[side];
        place = place == -1 ? at : kRepeated;
      }
    };
    add(first_, from.first, to.first, 0);
    add(second_, from.second, to.second, 1);
    std::vector<Place> anchors;
    for (const auto& [phrase, place] : places) {
      if (place[0] >= 0 && place[1] >= 0) anchors.push_back({place[0], place[1]});
    }
    if (anchors.empty()) return {(from.first + to.first) / 2, (from.second + to.second) / 2};

    std::ranges::sort(anchors, {}, &Place::first);
    std::vector<int> chain_ends;
    std::vector<int> previous(anchors.size());
    for (int index = 0; index < std::ssize(anchors); ++index) {
      const auto end = std::ranges::lower_bound(chain_ends, anchors[index].second, {},
                                                [&](int each) { return anchors[each].second; });
      previous[index] = end == chain_ends.begin() ? -1 : end[-1];
      (end == chain_ends.end() ? chain_ends.emplace_back() : *end) = index;
    }
    int middle = chain_ends.back();
    for (std::size_t steps = chain_ends.size() / 2; steps > 0; --steps) middle = previous[middle];
    return anchors[middle];
  }

  /// Each break between two runs of matches costs most of what one match earns.
  void compare(Place from, Place to) {
    enum Step : std::uint8_t { kSkipsFirst = 1, kLeavesRun = 2, kExtendsRun = 4 };
    constexpr int kMatch = 4;
    constexpr int kBreak = 3;
    constexpr int kNever = -1'000'000'000;
    const int rows = to.first - from.first;
    const int columns = to.second - from.second;
    // The best score of the words up to a cell: ending in a match, and ending in any way with the break paid for.
    std::vector<int> in_run(columns + 1, kNever);
    std::vector<int> after_break(columns + 1, 0);
    std::vector<std::uint8_t> steps(static_cast<std::size_t>(rows) * columns);
    for (int row = 0; row < rows; ++row) {
      Caller::check();
      int diagonal_run = kNever;
      int diagonal_break = 0;
      for (int column = 0; column < columns; ++column) {
        const bool is_same = first_[from.first + row] == second_[from.second + column];
        const int run = is_same ? std::max(diagonal_run, diagonal_break) + kMatch : kNever;
        const int skipped = std::max(after_break[column + 1], after_break[column]);
        steps[static_cast<std::size_t>(row) * columns + column] =
            (diagonal_run >= diagonal_break ? kExtendsRun : 0) | (run - kBreak > skipped ? kLeavesRun : 0) |
            (after_break[column + 1] > after_break[column] ? kSkipsFirst : 0);
        diagonal_run = std::exchange(in_run[column + 1], run);
        diagonal_break = std::exchange(after_break[column + 1], std::max(skipped, run - kBreak));
      }
    }
    bool is_in_run = false;
    for (int row = rows - 1, column = columns - 1; row >= 0 && column >= 0;) {
      const std::uint8_t step = steps[static_cast<std::size_t>(row) * columns + column];
      if (is_in_run || (step & kLeavesRun) != 0) {
        matches_[from.first + row--] = from.second + column--;
        is_in_run = (step & kExtendsRun) != 0;
      } else {
        --((step & kSkipsFirst) != 0 ? row : column);
      }
    }
  }

  std::span<const int> first_;
  std::span<const int> second_;
  std::vector<int> matches_;
};

}  // namespace

std::vector<int> match_words(std::span<const int> first, std::span<const int> second) {
  return WordMatcher(first, second).run();
}

}  // namespace hearth::speech
