#include "commands/folding.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

namespace hearth::commands {
namespace {

constexpr char32_t kCodePoints = 0x110000;

/// The marks of Latin, Greek and Cyrillic. Those of other scripts are vowels, and stay.
bool is_accent(char32_t point) { return point >= 0x300 && point <= 0x36F; }

/// Thai to Myanmar, Khmer, and CJK. Korean has spaces, but none between a name and its particle.
bool lacks_spaces(char32_t point) {
  return (point >= 0xE00 && point <= 0x109F) || (point >= 0x1780 && point <= 0x17FF) ||
         (point >= 0x2E80 && point <= 0xD7AF) || (point >= 0xFF66 && point <= 0xFF9F) || point >= 0x20000;
}

bool is_spoken(char32_t point) {
  if (point == U'%' || point == U'°' || point == U'&' || point == U'+') return true;
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(point));
  // U+02BC is an apostrophe that counts as a letter.
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO && point != 0x2BC;
}

}  // namespace

void Folder::feed(std::string_view piece, std::vector<Symbol>& symbols) {
  for (int at = 0; at < std::ssize(piece); ++at) {
    const auto byte = static_cast<std::uint8_t>(piece[at]);
    if ((byte & 0xC0) != 0x80) partial_size_ = 0;
    partial_[partial_size_++] = byte;
    if (partial_size_ < utf8proc_utf8class[partial_[0]]) continue;
    utf8proc_int32_t character = 0;
    if (utf8proc_iterate(partial_, partial_size_, &character) > 0)
      add_character(character, std::max(0, at + 1 - partial_size_), at + 1, symbols);
    partial_size_ = 0;
  }
}

void Folder::add_character(char32_t character, int begin, int end, std::vector<Symbol>& symbols) {
  // Unicode's longest decomposition.
  std::array<utf8proc_int32_t, 18> parts{};
  constexpr auto kOptions = UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE;
  const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character == U'ı' ? U'i' : character),
                                             parts.data(), parts.size(), utf8proc_option_t(kOptions), nullptr);
  if (lacks_spaces(character)) is_between_words_ = true;
  for (const char32_t part : std::span(parts).first(std::clamp<utf8proc_ssize_t>(count, 0, parts.size()))) {
    if (is_accent(part)) {
      if (symbols.empty() || is_between_words_) continue;
      symbols.back().is_accented = true;
      symbols.back().end = end;
    } else if (is_spoken(part)) {
      const bool is_digit = part >= U'0' && part <= U'9';
      const Link link = is_digit ? link_ : Link::none;
      const bool starts_word = is_between_words_ && (link == Link::none || link == Link::minus);
      symbols.push_back({part + kCodePoints * static_cast<char32_t>(link), starts_word, false, begin, end});
      is_between_words_ = false;
      link_ = is_digit ? Link::digit : Link::none;
    } else {
      add_separator(part);
    }
  }
  if (lacks_spaces(character)) is_between_words_ = true;
}

void Folder::add_separator(char32_t separator) {
  const bool follows_digit = link_ == Link::digit;
  link_ = Link::none;
  if (follows_digit && (separator == U'.' || separator == U',')) link_ = Link::decimal_mark;
  if (follows_digit && (separator == U'/' || separator == U'⁄')) link_ = Link::slash;
  if (follows_digit && separator == U':') link_ = Link::colon;
  if (is_between_words_ && (separator == U'-' || separator == U'−')) link_ = Link::minus;
  is_between_words_ = true;
}

std::uint64_t Folder::key() const {
  std::uint32_t partial = 0;
  std::memcpy(&partial, partial_, partial_size_);
  return std::uint64_t{partial} << 8 | static_cast<unsigned>(link_) << 1 | (is_between_words_ ? 1 : 0);
}

std::vector<Symbol> fold(std::string_view text) {
  std::vector<Symbol> symbols;
  Folder().feed(text, symbols);
  return symbols;
}

std::u32string codes_of(const std::vector<Symbol>& symbols) {
  std::u32string codes(symbols.size(), 0);
  std::ranges::transform(symbols, codes.begin(), &Symbol::code);
  return codes;
}

}  // namespace hearth::commands
