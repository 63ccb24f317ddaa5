#pragma once

#include <bitset>
#include <string_view>
#include <vector>

namespace hearth::text {

using ByteSet = std::bitset<256>;

/// A context-free grammar over bytes, without left recursion.
class Grammar {
 public:
  /// A set of bytes, or a rule.
  using Symbol = int;
  using Symbols = std::vector<Symbol>;

  Symbol bytes(const ByteSet& set);
  Symbol range(unsigned char first, unsigned char last);
  Symbol one_of(std::string_view set);
  Symbol literal(std::string_view text);

  /// A rule that is defined later, so that it can refer to itself.
  Symbol declare();
  void add_alternative(Symbol rule, const Symbols& symbols);
  Symbol choice(const std::vector<Symbols>& alternatives);
  Symbol sequence(const Symbols& symbols) { return choice({symbols}); }
  Symbol optional(const Symbols& symbols) { return choice({symbols, {}}); }
  /// A negative `max` is no limit.
  Symbol repeat(Symbol symbol, int min, int max);

  /// An OptionError if a rule can start with itself.
  void set_root(Symbol root);

 private:
  friend class GrammarState;
  static constexpr Symbol kEnd = -1;

  struct Definition {
    ByteSet bytes;
    /// Where each starts in `places_`. A set of bytes has none.
    std::vector<int> alternatives;
  };
  enum class Search : char { new_symbol, open, takes_bytes, may_be_empty };
  bool may_be_empty(Symbol symbol, std::vector<Search>& states, int depth) const;

  std::vector<Definition> symbols_;
  /// All alternatives, each followed by kEnd.
  Symbols places_;
  int start_ = 0;
};

/// Every way in which the bytes so far could be the start of a sentence.
class GrammarState {
 public:
  explicit GrammarState(const Grammar& grammar);

  /// False, with nothing changed, if no sentence goes on that way.
  bool advance(std::string_view bytes);
  bool allows(std::string_view bytes) const;
  bool is_complete() const { return stacks_.front().empty(); }

 private:
  /// Places in the grammar that are still to come, the next one last.
  using Stack = std::vector<int>;
  using Stacks = std::vector<Stack>;

  Stacks after(std::string_view bytes) const;
  Stacks expanded(Stacks open) const;
  void assign(Stacks stacks);

  const Grammar* grammar_;
  /// Sorted and never empty. Each stack is empty or has a set of bytes next.
  Stacks stacks_;
  ByteSet next_bytes_;
};

}  // namespace hearth::text
