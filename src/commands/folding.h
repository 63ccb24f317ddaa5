#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Names and sentences are matched on folded text, in which case, accents, punctuation and spaces make no difference.
// "Eco-Bee", "eco bee" and "EcoBee" fold alike, and so do all tokenisations of them.

namespace hearth::commands {

/// One letter, digit or sign of folded text.
struct Symbol {
  /// A code point. A digit that goes on from another, or follows a minus sign, has a code of its own for each way of
  /// doing so, so that "15", "1.5", "1/5" and "1 5" all differ.
  char32_t code = 0;
  /// In a script without spaces, every character does.
  bool starts_word = false;
  bool is_accented = false;
  /// The bytes that it came from. They count from the start of the text that was last fed.
  int begin = 0;
  int end = 0;
};

/// Folds text that comes in pieces, which may end inside a character.
class Folder {
 public:
  /// Appends the symbols of one more piece.
  void feed(std::string_view piece, std::vector<Symbol>& symbols);

  /// Whether the next symbol is sure to start a word.
  bool is_between_words() const { return is_between_words_; }
  bool is_inside_character() const { return partial_size_ > 0; }
  /// Tells apart any two folders that could fold the same text differently.
  std::uint64_t key() const;

 private:
  /// What lies between the last symbol and a digit that may come next.
  enum class Link : std::uint8_t { none, digit, decimal_mark, slash, colon, minus };

  void add_character(char32_t character, int begin, int end, std::vector<Symbol>& symbols);
  void add_separator(char32_t separator);

  std::uint8_t partial_[4] = {};
  std::uint8_t partial_size_ = 0;
  bool is_between_words_ = true;
  Link link_ = Link::none;
};

std::vector<Symbol> fold(std::string_view text);
std::u32string codes_of(const std::vector<Symbol>& symbols);

}  // namespace hearth::commands
