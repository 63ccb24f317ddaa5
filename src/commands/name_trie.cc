#include "commands/name_trie.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "commands/limits.h"
#include "formats/valid_utf8.h"

namespace hearth::commands {
namespace {

/// A short name sounds like many common words, so the reward grows with the length.
float reward_for(int symbols) {
  constexpr float kUnrewardedSymbols = 1.5F;
  return std::clamp(static_cast<float>(symbols) - kUnrewardedSymbols, 0.F, NameTrie::kMaxReward);
}

std::uint64_t edge_key(int node, char32_t code) { return static_cast<std::uint64_t>(node) << 32 | code; }

bool ends_a_word(std::span<const Symbol> text, int end) { return end == std::ssize(text) || text[end].starts_word; }

}  // namespace

void check_names(std::span<const std::string> names) {
  if (names.size() > kMaxNames) fail<OptionError>("{} names are more than the limit of {}", names.size(), kMaxNames);
  for (const std::string& name : names) {
    if (name.size() > kMaxNameBytes) {
      fail<OptionError>("a name is longer than the limit of {} bytes: '{}...'", kMaxNameBytes,
                        formats::valid_utf8(name.substr(0, 40)));
    }
    if (formats::valid_utf8(name) != name) fail<OptionError>("the name '{}' is not UTF-8", formats::valid_utf8(name));
  }
}

NameTrie::NameTrie(std::span<const std::string> names) {
  for (const std::string& name : names) {
    int node = 0;
    for (const Symbol& symbol : fold(name)) {
      const auto [edge, is_new] = children_.try_emplace(edge_key(node, symbol.code), nodes_.size());
      if (is_new) nodes_.push_back({nodes_[node].depth + 1});
      node = edge->second;
    }
    if (node == 0 || nodes_[node].name >= 0) continue;
    nodes_[node].name = static_cast<int>(spellings_.size());
    spellings_.push_back(with_single_spaces(name));
  }
}

int NameTrie::child(int node, char32_t code) const {
  const auto found = children_.find(edge_key(node, code));
  return found == children_.end() ? 0 : found->second;
}

void NameTrie::bank_whole_names(Cursor& cursor) const {
  for (Cursor::Match& match : std::span(cursor.matches).first(cursor.count)) {
    if (nodes_[match.node].name < 0) continue;
    cursor.last_name = match.node;
    if (match.node == match.previous_name) continue;
    cursor.banked = std::max(cursor.banked, match.base + reward_for(nodes_[match.node].depth));
    if (std::exchange(match.is_forced, false)) cursor.is_in_debt = false;
  }
}

bool NameTrie::advance(Cursor& cursor, std::span<const Symbol> symbols, bool ends_word, bool is_forced) const {
  cursor.is_in_debt |= is_forced;
  for (Cursor::Match& match : cursor.matches) match.is_forced |= is_forced;
  for (const Symbol& symbol : symbols) {
    if (symbol.starts_word) {
      bank_whole_names(cursor);
      if (cursor.count < std::ssize(cursor.matches))
        cursor.matches[cursor.count++] = {0, cursor.banked, is_forced, cursor.last_name};
      cursor.last_name = 0;
    }
    int kept = 0;
    for (Cursor::Match match : cursor.open_matches()) {
      match.node = child(match.node, symbol.code);
      if (match.node != 0) cursor.matches[kept++] = match;
    }
    cursor.count = kept;
  }
  if (ends_word) bank_whole_names(cursor);
  return !cursor.is_in_debt || std::ranges::any_of(cursor.open_matches(), &Cursor::Match::is_forced);
}

float NameTrie::reward(const Cursor& cursor) const {
  float best = cursor.banked;
  for (const Cursor::Match& match : cursor.open_matches())
    best = std::max(best, match.base + reward_for(nodes_[match.node].depth));
  return best;
}

std::vector<NameTrie::Occurrence> NameTrie::find(std::span<const Symbol> text) const {
  std::vector<Occurrence> found;
  for (int first = 0; first < std::ssize(text); ++first) {
    if (!text[first].starts_word) continue;
    Occurrence longest{first, first};
    for (int end = first + 1, node = 0; end <= std::ssize(text); ++end) {
      node = child(node, text[end - 1].code);
      if (node == 0) break;
      if (nodes_[node].name >= 0 && ends_a_word(text, end)) longest = {first, end, spellings_[nodes_[node].name]};
    }
    if (longest.end == first) continue;
    found.push_back(longest);
    first = longest.end - 1;
  }
  return found;
}

int NameTrie::settled_length(std::span<const Symbol> text) const {
  const auto may_go_on = [&](int first) {
    int node = 0;
    return text[first].starts_word && std::ranges::all_of(text.subspan(first), [&](const Symbol& symbol) {
             return (node = child(node, symbol.code)) != 0;
           });
  };
  int length = 0;
  while (length < std::ssize(text) && !may_go_on(length)) ++length;
  for (const Occurrence& name : find(text)) {
    if (name.first < length && length < name.end) return name.first;
  }
  return length;
}

}  // namespace hearth::commands
