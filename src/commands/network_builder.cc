#include "commands/network_builder.h"

#include <algorithm>
#include <format>

#include "commands/folding.h"

namespace hearth::commands {

NetworkBuilder::NetworkBuilder(const std::string& language) : number_words_(language) {
  for (int number = 0; number <= 100; ++number) {
    for (const std::string& words : number_words_.of(number))
      digits_.emplace(codes_of(fold(words)), std::to_string(number));
  }
}

Network NetworkBuilder::finish() && { return std::move(network_); }

int NetworkBuilder::node() {
  network_.nodes.emplace_back();
  return static_cast<int>(network_.nodes.size()) - 1;
}

int NetworkBuilder::label(Kind kind, std::string text) {
  network_.labels.push_back({kind, std::move(text)});
  return static_cast<int>(network_.labels.size()) - 1;
}

void NetworkBuilder::jump(int from, const Network::Jump& jump) {
  network_.nodes[from].jumps.push_back(jump);
  ++arcs_;
}

int NetworkBuilder::jump_on(int from, int label, int callee) {
  const int target = node();
  jump(from, {target, callee, label});
  return target;
}

int NetworkBuilder::add_intent(Network::Intent intent) {
  const int end = node();
  network_.nodes[end].intent = static_cast<int>(network_.intents.size());
  network_.intents.push_back(std::move(intent));
  return end;
}

int NetworkBuilder::read(int from, std::string_view text) {
  for (const Symbol& symbol : fold(text)) {
    std::vector<Network::Step>& steps = network_.nodes[from].steps;
    const auto same = std::ranges::equal_range(steps, symbol.code, {}, &Network::Step::code);
    const auto found = std::ranges::find(same, symbol.is_accented, &Network::Step::is_accented);
    if (found != same.end()) {
      from = found->target;
      continue;
    }
    steps.insert(found, {symbol.code, static_cast<int>(network_.nodes.size()), symbol.is_accented});
    from = node();
    ++arcs_;
  }
  return from;
}

/// The text itself, and then with one or more of its numbers written the other way.
std::vector<std::string> NetworkBuilder::variants_of(const std::string& text) const {
  constexpr std::size_t kMaxVariants = 32;
  constexpr int kMaxNumberSymbols = 24;
  constexpr std::size_t kMaxSpeltDigits = 4;
  const std::vector<Symbol> symbols = fold(text);
  const std::u32string codes = codes_of(symbols);
  std::vector<std::string> variants = {text};
  // From right to left, so that a replacement moves no later one.
  for (int end = static_cast<int>(symbols.size()); end > 0; --end) {
    if (end < std::ssize(symbols) && !symbols[end].starts_word) continue;
    for (int first = std::max(0, end - kMaxNumberSymbols); first < end; ++first) {
      if (!symbols[first].starts_word) continue;
      const std::string written = text.substr(symbols[first].begin, symbols[end - 1].end - symbols[first].begin);
      std::vector<std::string> others;
      if (const auto found = digits_.find(codes.substr(first, end - first)); found != digits_.end()) {
        others = {found->second};
      } else if (written.size() <= kMaxSpeltDigits && written.find_first_not_of("0123456789") == written.npos) {
        others = number_words_.of(std::stoi(written));
      } else {
        continue;
      }
      const std::size_t before = variants.size();
      for (const std::string& other : others) {
        for (std::size_t index = 0; index < before && variants.size() < kMaxVariants; ++index)
          variants.push_back(std::string(variants[index]).replace(symbols[first].begin, written.size(), other));
      }
      end = first + 1;
      break;
    }
  }
  return variants;
}

int NetworkBuilder::add_phrase(int from, const std::string& text) {
  const Network::Jump written{.target = node(), .label = label(Kind::text, text)};
  for (const std::string& variant : variants_of(text)) jump(read(from, variant), written);
  return written.target;
}

int NetworkBuilder::wildcard() {
  if (wildcard_ != Network::kReturn) return wildcard_;
  wildcard_ = node();
  const int first = node();
  const int inside = node();
  jump(wildcard_, {.target = first, .needs_word_start = true});
  network_.nodes[first].wildcard_target = network_.nodes[inside].wildcard_target = inside;
  jump(inside, {.target = Network::kReturn, .label = label(Kind::wildcard, ""), .needs_word_start = true});
  return wildcard_;
}

int NetworkBuilder::range(const NumberRange& range) {
  if (const auto found = ranges_.find(range); found != ranges_.end()) return found->second;
  const int start = ranges_[range] = node();
  for (std::int64_t whole = range.from; whole <= range.to; whole += range.step) {
    for (int part = 0; part < range.parts; ++part, ++numbers_) {
      const double number = static_cast<double>(whole * range.parts + part) / range.parts;
      const std::string digits = std::format("{:.{}f}", number, part == 0 ? 0 : 1);
      const int said = node();
      jump(said, {.target = Network::kReturn, .label = label(Kind::value, digits)});
      std::vector<std::string> spellings = number_words_.of(number);
      // Home Assistant knows digits in every language, but not every way of spelling them.
      const bool writes_digits = range.takes_digits || spellings.empty();
      const Network::Jump written{.target = said, .label = label(Kind::text, writes_digits ? digits : spellings[0])};
      spellings.push_back(digits);
      for (const std::string& spelling : spellings) jump(read(start, spelling), written);
    }
  }
  return start;
}

}  // namespace hearth::commands
