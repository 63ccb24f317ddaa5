#include "formats/language/text_tokenizer.h"

#include <utf8proc.h>

#include "base/caller.h"
#include "base/fail.h"
#include "base/text.h"

namespace hearth::formats {
namespace {

/// A noncharacter, which Unicode sets aside for a program's own use.
constexpr std::string_view kEscape = "\uFDD0";
constexpr std::string_view kSpaces = " \t\n\r\v\f";

std::uint64_t pair_key(int left, int right) { return static_cast<std::uint64_t>(left) << 32 | right; }

std::size_t character_size(char first) { return utf8proc_utf8class[static_cast<unsigned char>(first)]; }

std::optional<unsigned char> byte_named(const std::string& spelling) {
  const bool is_byte = spelling.size() == 6 && spelling.starts_with("<0x") && spelling.ends_with('>') &&
                       is_hex(lower_case(spelling.substr(3, 2)), 2);
  return is_byte ? std::optional<unsigned char>(std::stoi(spelling.substr(3, 2), nullptr, 16)) : std::nullopt;
}

std::string to_nfc(const std::string& text) {
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result,
                                 static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, decltype(&std::free)> owner(result, std::free);
  if (size < 0) fail("cannot normalise the text: {}", utf8proc_errmsg(size));
  return {reinterpret_cast<const char*>(result), static_cast<std::size_t>(size)};
}

}  // namespace

TextTokenizer::TextTokenizer(TokenizerSpec spec) : spec_(std::move(spec)), bytes_(spec_.spellings.size()) {
  tokens_.reserve(bytes_.size());
  for (int token = 0; token < std::ssize(bytes_); ++token) {
    const std::string& spelling = spec_.spellings[token];
    const auto byte = spec_.byte_level ? std::nullopt : byte_named(spelling);
    bytes_[token] = byte ? std::string(1, static_cast<char>(*byte)) : bytes_of(spelling);
    if (byte || (spec_.byte_level && bytes_[token].size() == 1)) {
      byte_tokens_[static_cast<unsigned char>(bytes_[token][0])] = token;
    }
    if (!byte && !spelling.empty()) tokens_.emplace(bytes_[token], token);
  }

  merges_.reserve(spec_.merges.size());
  for (const auto& [left, right] : spec_.merges) {
    const auto token_of = [&](const std::string& spelling) {
      const auto found = tokens_.find(bytes_of(spelling));
      if (found == tokens_.end()) fail("the tokenizer merges '{}' and '{}', but has no '{}'", left, right, spelling);
      return found->second;
    };
    merges_.emplace(pair_key(token_of(left), token_of(right)),
                    Merge{static_cast<float>(merges_.size()), token_of(left + right)});
  }
  spec_.merges = {};
  spec_.spellings = {};

  special_.resize(bytes_.size());
  for (const TokenizerSpec::Added& added : spec_.added) {
    if (added.text.empty()) continue;
    added_[added.text] = &added;
    added_lengths_[static_cast<unsigned char>(added.text[0])].insert(added.text.size());
    if (bytes_.at(added.token).empty()) bytes_[added.token] = added.text;
    special_[added.token] = added.special;
  }
  for (const std::string& pattern : spec_.patterns) splitters_.emplace_back(pattern);
}

std::string TextTokenizer::bytes_of(const std::string& spelling) const {
  return spec_.byte_level ? bytes_of_spelling(spelling).value_or(spelling) : replaced(spelling, kSpaceMark, " ");
}

const TokenizerSpec::Added* TextTokenizer::added_at(std::string_view text) const {
  for (const std::size_t length : added_lengths_[static_cast<unsigned char>(text[0])]) {
    if (const auto found = added_.find(text.substr(0, length)); found != added_.end()) return found->second;
  }
  return nullptr;
}

std::vector<int> TextTokenizer::encode(std::string_view text) const {
  require_utf8(text);
  std::vector<int> output;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size();) {
    const TokenizerSpec::Added* added = added_at(text.substr(at));
    if (added == nullptr) {
      ++at;
      continue;
    }
    std::string_view plain = text.substr(start, at - start);
    if (added->strips_left) plain = plain.substr(0, plain.find_last_not_of(kSpaces) + 1);
    encode_plain(plain, start == 0, output);
    output.push_back(added->token);
    at += added->text.size();
    if (added->strips_right) at = std::min(text.find_first_not_of(kSpaces, at), text.size());
    start = at;
  }
  encode_plain(text.substr(start), start == 0, output);
  return output;
}

std::string TextTokenizer::escaped(std::string_view text) const {
  require_utf8(text);
  std::string result;
  for (std::size_t at = 0; at < text.size(); at += character_size(text[at])) {
    result += text.substr(at, character_size(text[at]));
    if (const auto* added = added_at(text.substr(at)); added != nullptr && added->special) result += kEscape;
  }
  return result;
}

void TextTokenizer::encode_plain(std::string_view text, bool at_start, std::vector<int>& output) const {
  if (text.empty()) return;
  std::string plain = replaced(std::string(text), kEscape, "");
  if (spec_.normalizes_nfc) plain = to_nfc(plain);
  if (!spec_.byte_level) plain = replaced(plain, kSpaceMark, " ");
  const bool prefixed = spec_.prefix == TokenizerSpec::Prefix::after_added_too ||
                        (spec_.prefix == TokenizerSpec::Prefix::at_start && at_start);
  if (prefixed && (spec_.doubles_space || !plain.starts_with(' '))) plain.insert(0, " ");

  std::vector<std::string_view> pieces = {plain};
  for (const Splitter& splitter : splitters_) {
    for (const std::string_view piece : std::exchange(pieces, {})) splitter.split(piece, pieces);
  }
  for (const std::string_view piece : pieces) {
    Caller::check();
    std::ranges::copy(encode_piece(piece), std::back_inserter(output));
  }
}

std::vector<int> TextTokenizer::encode_piece(std::string_view piece) const {
  if (spec_.ignore_merges) {
    if (const auto whole = tokens_.find(std::string(piece)); whole != tokens_.end()) return {whole->second};
  }
  std::vector<int> tokens;
  while (!piece.empty()) {
    const std::string unit(piece.substr(0, spec_.byte_level ? 1 : character_size(piece[0])));
    piece.remove_prefix(unit.size());
    if (const auto found = tokens_.find(unit); found != tokens_.end()) {
      tokens.push_back(found->second);
      continue;
    }
    // As in Hugging Face's, what has no token at all is left out.
    for (const unsigned char byte : unit) {
      if (const auto token = byte_tokens_[byte] ? byte_tokens_[byte] : spec_.unknown) tokens.push_back(*token);
    }
  }
  merge_tokens(tokens, [this](int left, int right) { return find_merge(left, right); });
  return tokens;
}

std::optional<Merge> TextTokenizer::find_merge(int left, int right) const {
  if (spec_.scores.empty()) {
    const auto found = merges_.find(pair_key(left, right));
    return found == merges_.end() ? std::nullopt : std::optional(found->second);
  }
  const auto is_byte = [&](int token) { return byte_tokens_[static_cast<unsigned char>(bytes_[token][0])] == token; };
  const auto found = tokens_.find(bytes_[left] + bytes_[right]);
  if (found == tokens_.end() || special_[found->second] || is_byte(left) || is_byte(right)) return std::nullopt;
  return Merge{-spec_.scores[found->second], found->second};
}

std::string_view TextTokenizer::name(int token) const {
  return token >= 0 && token < std::ssize(bytes_) ? std::string_view(bytes_[token]) : "";
}

std::string_view TextTokenizer::bytes(int token) const {
  return name(token).empty() || special_[token] ? "" : name(token);
}

std::optional<int> TextTokenizer::find_added(const std::string& text) const {
  const auto found = added_.find(text);
  return found == added_.end() ? std::nullopt : std::optional(found->second->token);
}

}  // namespace hearth::formats
