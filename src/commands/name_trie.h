#pragma once

#include <array>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "commands/folding.h"

namespace hearth::commands {

/// Phrases to favour, as a trie over folded text. A name starts and ends at the edge of a word.
class NameTrie {
 public:
  /// For one name. A search scales rewards to its model's nats.
  static constexpr float kMaxReward = 10;

  /// A search's place in the trie. It follows all matches that overlap, so it needs no failure links.
  struct Cursor {
    struct Match {
      int node = 0;
      /// What was banked when the match began.
      float base = 0;
      /// The search took an unlikely token for this match's sake.
      bool is_forced = false;
      /// The name that came just before it.
      int previous_name = 0;
    };

    std::span<const Match> open_matches() const { return std::span(matches).first(count); }

    std::array<Match, 4> matches;
    int count = 0;
    /// The reward for whole names.
    float banked = 0;
    /// The node of the last whole name. Saying it again at once earns nothing, or a search would loop on it.
    int last_name = 0;
    /// An unlikely token was taken, and no name has come of it yet.
    bool is_in_debt = false;
  };

  struct Occurrence {
    /// Symbols of the text.
    int first;
    int end;
    std::string_view spelling;
  };

  /// Too many names, or too long a one, are an OptionError. Of two that fold alike, the first has its way.
  explicit NameTrie(std::span<const std::string> names);

  bool empty() const { return spellings_.empty(); }

  /// Moves past one token, which `is_forced` if the model preferred another. False if the cursor is in a debt that no
  /// name can repay any more.
  bool advance(Cursor& cursor, std::span<const Symbol> symbols, bool ends_word, bool is_forced) const;
  /// The reward so far, with a share for a name that has begun.
  float reward(const Cursor& cursor) const;

  /// The longest names, from left to right.
  std::vector<Occurrence> find(std::span<const Symbol> text) const;
  /// How many symbols of a text that may go on are past change: no name that includes a later one includes them.
  int settled_length(std::span<const Symbol> text) const;

 private:
  struct Node {
    int depth = 0;
    /// An index into `spellings_`, if a name ends here.
    int name = -1;
  };

  /// 0, the root, if there is none.
  int child(int node, char32_t code) const;
  void bank_whole_names(Cursor& cursor) const;

  std::vector<Node> nodes_{1};
  std::unordered_map<std::uint64_t, int> children_;
  std::vector<std::string> spellings_;
};

/// Throws OptionError for a list that NameTrie would refuse.
void check_names(std::span<const std::string> names);

}  // namespace hearth::commands
