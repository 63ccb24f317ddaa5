#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hearth::formats::jinja {

struct Token {
  /// A symbol is an operator or a tag's "{{", "}}", "{%" or "%}".
  enum class Kind { text, name, string, number, symbol, end };

  Kind kind = Kind::end;
  std::string text;
  int line = 1;
};

/// A template's tokens, with whitespace dropped as under trim_blocks and lstrip_blocks, and a place in them.
class Tokens {
 public:
  explicit Tokens(std::string_view source);

  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
  /// Whether that name or symbol is there.
  bool sees(std::string_view word, std::size_t ahead = 0) const;
  Token take();
  bool take_if(std::string_view word);
  void expect(std::string_view word);
  std::string take_name();
  [[noreturn]] void fail_here(std::string_view wanted) const;

  /// Parsers count their nesting here.
  int depth = 0;

 private:
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
};

}  // namespace hearth::formats::jinja
