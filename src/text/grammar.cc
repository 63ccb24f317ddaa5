#include "text/grammar.h"

#include <algorithm>
#include <set>

#include "base/fail.h"

namespace hearth::text {
namespace {

constexpr std::size_t kMaxSymbols = 200'000;
constexpr std::size_t kMaxStacks = 10'000;
constexpr int kDeepestStart = 2000;

}  // namespace

Grammar::Symbol Grammar::declare() { return bytes({}); }

Grammar::Symbol Grammar::bytes(const ByteSet& set) {
  if (symbols_.size() == kMaxSymbols) fail<OptionError>("the schema is too large: it needs over {} rules", kMaxSymbols);
  symbols_.push_back({set});
  return static_cast<Symbol>(symbols_.size()) - 1;
}

Grammar::Symbol Grammar::range(unsigned char first, unsigned char last) {
  return bytes(~ByteSet() << first & ~ByteSet() >> (255 - last));
}

Grammar::Symbol Grammar::one_of(std::string_view set) {
  ByteSet members;
  for (const unsigned char byte : set) members.set(byte);
  return bytes(members);
}

Grammar::Symbol Grammar::literal(std::string_view text) {
  Symbols symbols;
  for (const unsigned char byte : text) symbols.push_back(range(byte, byte));
  return symbols.size() == 1 ? symbols[0] : sequence(symbols);
}

void Grammar::add_alternative(Symbol rule, const Symbols& symbols) {
  symbols_[rule].alternatives.push_back(static_cast<int>(places_.size()));
  places_.insert(places_.end(), symbols.begin(), symbols.end());
  places_.push_back(kEnd);
}

Grammar::Symbol Grammar::choice(const std::vector<Symbols>& alternatives) {
  const Symbol rule = declare();
  for (const Symbols& symbols : alternatives) add_alternative(rule, symbols);
  return rule;
}

Grammar::Symbol Grammar::repeat(Symbol symbol, int min, int max) {
  Symbol tail = sequence({});
  if (max < 0) add_alternative(tail, {symbol, tail});
  for (int count = min; count < max; ++count) tail = optional({symbol, tail});
  for (int count = 0; count < min; ++count) tail = sequence({symbol, tail});
  return tail;
}

bool Grammar::may_be_empty(Symbol symbol, std::vector<Search>& states, int depth) const {
  if (states[symbol] == Search::open) fail<OptionError>("the schema refers to itself with nothing in between");
  if (depth > kDeepestStart)
    fail<OptionError>("the schema is too large: it has over {} choices in a row", kDeepestStart);
  if (states[symbol] == Search::new_symbol) {
    states[symbol] = Search::open;
    bool empty = false;
    for (int place : symbols_[symbol].alternatives) {
      while (places_[place] != kEnd && may_be_empty(places_[place], states, depth + 1)) ++place;
      empty |= places_[place] == kEnd;
    }
    states[symbol] = empty ? Search::may_be_empty : Search::takes_bytes;
  }
  return states[symbol] == Search::may_be_empty;
}

void Grammar::set_root(Symbol root) {
  start_ = symbols_[sequence({root})].alternatives[0];
  std::vector<Search> states(symbols_.size(), Search::new_symbol);
  for (Symbol symbol = 0; symbol < std::ssize(symbols_); ++symbol) may_be_empty(symbol, states, 0);
}

GrammarState::GrammarState(const Grammar& grammar) : grammar_(&grammar) {
  Stacks stacks = expanded({{grammar.start_}});
  if (stacks.empty()) fail<OptionError>("the schema allows no value at all");
  assign(std::move(stacks));
}

GrammarState::Stacks GrammarState::expanded(Stacks open) const {
  const Grammar::Symbols& places = grammar_->places_;
  std::set<Stack> seen;
  Stacks result;
  while (!open.empty()) {
    Stack stack = std::move(open.back());
    open.pop_back();
    while (!stack.empty() && places[stack.back()] == Grammar::kEnd) stack.pop_back();
    if (!seen.insert(stack).second) continue;
    if (seen.size() > kMaxStacks)
      fail<OptionError>("the schema is too ambiguous: over {} ways are open at once", kMaxStacks);
    if (stack.empty() || grammar_->symbols_[places[stack.back()]].bytes.any()) {
      result.push_back(std::move(stack));
      continue;
    }
    const std::vector<int>& alternatives = grammar_->symbols_[places[stack.back()]].alternatives;
    // A rule in last place leaves nothing to come back to, so a repetition does not grow the stack.
    if (places[++stack.back()] == Grammar::kEnd) stack.pop_back();
    for (const int alternative : alternatives) open.emplace_back(stack).push_back(alternative);
  }
  std::ranges::sort(result);
  return result;
}

GrammarState::Stacks GrammarState::after(std::string_view bytes) const {
  if (bytes.empty() || !next_bytes_[static_cast<unsigned char>(bytes[0])]) return {};
  Stacks stacks;
  for (const Stacks* before = &stacks_; const unsigned char byte : bytes) {
    Stacks moved;
    for (const Stack& stack : *before) {
      if (!stack.empty() && grammar_->symbols_[grammar_->places_[stack.back()]].bytes[byte])
        ++moved.emplace_back(stack).back();
    }
    if (moved.empty()) return {};
    stacks = expanded(std::move(moved));
    before = &stacks;
  }
  return stacks;
}

void GrammarState::assign(Stacks stacks) {
  stacks_ = std::move(stacks);
  next_bytes_.reset();
  for (const Stack& stack : stacks_) {
    if (!stack.empty()) next_bytes_ |= grammar_->symbols_[grammar_->places_[stack.back()]].bytes;
  }
}

bool GrammarState::allows(std::string_view bytes) const { return !after(bytes).empty(); }

bool GrammarState::advance(std::string_view bytes) {
  Stacks stacks = after(bytes);
  if (stacks.empty()) return false;
  assign(std::move(stacks));
  return true;
}

}  // namespace hearth::text
