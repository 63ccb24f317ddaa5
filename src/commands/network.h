#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace hearth::commands {

/// All sentences of a language, as a recursive transition network over folded text. A rule or a list is stored once and
/// called from wherever it is used, so the size follows that of the templates and not the number of sentences.
struct Network {
  static constexpr int kNoLabel = -1;
  /// An arc to this node returns from the innermost call.
  static constexpr int kReturn = 0;
  static constexpr int kStart = 1;

  /// Reads one symbol.
  struct Step {
    char32_t code;
    int target;
    bool is_accented = false;
  };

  /// Reads none.
  struct Jump {
    int target;
    /// If it is not kReturn, the way to `target` leads through the part that starts at this node.
    int callee = kReturn;
    int label = kNoLabel;
    /// The next symbol must start a word.
    bool needs_word_start = false;
  };

  struct Node {
    /// In the order of their codes.
    std::vector<Step> steps;
    std::vector<Jump> jumps;
    /// If it is not kReturn, any symbol leads to this node.
    int wildcard_target = kReturn;
    /// For a node at which a sentence is whole: an index into `intents`.
    int intent = -1;
  };

  /// What a parse notes when it takes a jump.
  struct Label {
    enum class Kind : std::uint8_t {
      /// The symbols since the last label are written as `text`.
      text,
      /// They are written as they were heard.
      wildcard,
      /// The next value is for the slot `text`.
      slot,
      value,
    };

    Kind kind;
    std::string text;
  };

  struct Intent {
    std::string name;
    std::map<std::string, std::string> fixed_slots;
  };

  std::vector<Node> nodes{2};
  std::vector<Label> labels;
  std::vector<Intent> intents;
};

}  // namespace hearth::commands
