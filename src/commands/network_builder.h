#pragma once

#include <span>
#include <unordered_map>

#include "commands/network.h"
#include "commands/number_words.h"
#include "commands/sentences.h"

namespace hearth::commands {

/// Adds words and numbers to a network. It knows nothing of templates.
class NetworkBuilder {
 public:
  using Kind = Network::Label::Kind;

  explicit NetworkBuilder(const std::string& language);

  Network finish() &&;
  std::size_t arcs() const { return arcs_; }
  std::size_t numbers() const { return numbers_; }

  int node();
  int label(Kind kind, std::string text);
  void jump(int from, const Network::Jump& jump);
  /// Takes a jump to a new node, and returns that.
  int jump_on(int from, int label, int callee = Network::kReturn);
  int add_intent(Network::Intent intent);

  /// Reads the words, with any number in them as digits or as words, and writes them as they are given. Returns the
  /// node after them. Phrases that are added at one node share their first letters, as in a trie.
  int add_phrase(int from, const std::string& text);

  // These return the start of a part that can be called.

  int wildcard();
  int range(const NumberRange& range);

 private:
  /// Returns the node after the text.
  int read(int from, std::string_view text);
  std::vector<std::string> variants_of(const std::string& text) const;

  Network network_;
  std::size_t arcs_ = 0;
  std::size_t numbers_ = 0;
  NumberWords number_words_;
  /// The digits of each small number, by its folded words.
  std::unordered_map<std::u32string, std::string> digits_;
  std::map<NumberRange, int> ranges_;
  int wildcard_ = Network::kReturn;
};

}  // namespace hearth::commands
