#include "formats/jinja/lexer.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"

namespace hearth::formats::jinja {
namespace {

using Kind = Token::Kind;

constexpr std::string_view kSpaces = " \t\n\v\f";
constexpr std::size_t kMaxBytes = 1 << 20;
constexpr int kMaxTokensInTag = 2000;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

class Lexer {
 public:
  Lexer(std::string_view source, std::vector<Token>& tokens) : source_(source), rest_(source), tokens_(tokens) {}

  void run() {
    while (!rest_.empty()) {
      std::size_t at = rest_.find('{');
      while (at != std::string_view::npos && std::string_view("{%#").find(peek(at + 1)) == std::string_view::npos) {
        at = rest_.find('{', at + 1);
      }
      const std::string_view text = take(at);
      if (rest_.empty()) return add(Kind::text, text);
      const char kind = take(2)[1];
      const char sign = peek() == '-' || peek() == '+' ? take(1)[0] : ' ';
      add(Kind::text, before_tag(text, kind, sign));
      const char closing_sign = kind == '#' ? skip_comment() : read_tag(kind);
      if (closing_sign == '-') take(rest_.find_first_not_of(kSpaces));
      if (closing_sign == ' ' && kind != '{' && peek() == '\n') take(1);
    }
  }

 private:
  char peek(std::size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    return taken;
  }

  void add(Kind kind, std::string_view text) {
    if (kind != Kind::text || !text.empty()) tokens_.push_back({kind, std::string(text), line_});
  }

  std::string_view before_tag(std::string_view text, char kind, char sign) const {
    if (sign == '-') return text.substr(0, text.find_last_not_of(kSpaces) + 1);
    const std::string_view kept = text.substr(0, text.find_last_not_of(" \t") + 1);
    const char* after = kept.data() + kept.size();
    const bool starts_line = after == source_.data() || after[-1] == '\n';
    return sign == ' ' && kind != '{' && starts_line ? kept : text;
  }

  char skip_comment() {
    const std::string_view comment = take(rest_.find("#}"));
    if (take(2).empty()) fail("line {}: a comment is not closed", line_);
    return comment.ends_with('-') || comment.ends_with('+') ? comment.back() : ' ';
  }

  char read_tag(char kind) {
    const std::string_view closing = kind == '{' ? "}}" : "%}";
    add(Kind::symbol, kind == '{' ? "{{" : "{%");
    for (int count = 0, braces = 0; count < kMaxTokensInTag; ++count) {
      take(rest_.find_first_not_of(kSpaces));
      if (rest_.empty()) fail("line {}: a tag is not closed", line_);
      const bool has_sign = peek() == '-' || peek() == '+';
      if (braces == 0 && rest_.substr(has_sign ? 1 : 0).starts_with(closing)) {
        add(Kind::symbol, closing);
        return has_sign ? take(3)[0] : (take(2), ' ');
      }
      braces += static_cast<int>(peek() == '{') - static_cast<int>(peek() == '}');
      read_token();
    }
    fail("line {}: a tag has over {} tokens", line_, kMaxTokensInTag);
  }

  void read_token() {
    constexpr std::array<std::string_view, 6> kPairs = {"==", "!=", "<=", ">=", "//", "**"};
    if (peek() == '"' || peek() == '\'') return add(Kind::string, read_string());
    std::size_t size = 1;
    if (is_digit(peek())) {
      while (is_digit(peek(size)) || (peek(size) == '.' && is_digit(peek(size + 1)))) ++size;
      return add(Kind::number, take(size));
    }
    if (!is_word(peek())) return add(Kind::symbol, take(std::ranges::count(kPairs, rest_.substr(0, 2)) > 0 ? 2 : 1));
    while (is_word(peek(size))) ++size;
    add(Kind::name, take(size));
  }

  std::string read_string() {
    const char quote = take(1)[0];
    std::string text;
    while (peek() != quote) {
      if (rest_.size() < 2) fail("line {}: a string is not closed", line_);
      const char c = take(1)[0];
      text += c == '\\' ? read_escape() : std::string(1, c);
    }
    take(1);
    return text;
  }

  std::string read_escape() {
    const char c = take(1)[0];
    if (const auto named = std::string_view("ntrbfv\\'\"").find(c); named != std::string_view::npos) {
      return {"\n\t\r\b\f\v\\'\""[named]};
    }
    const std::size_t size = c == 'x' ? 2 : c == 'u' ? 4 : c == 'U' ? 8 : 0;
    if (size == 0) return c == '\n' ? "" : std::string{'\\', c};
    const std::string digits = lower_case(take(size));
    if (!is_hex(digits, size)) fail("line {}: a string has a bad escape", line_);
    std::array<utf8proc_uint8_t, 4> bytes{};
    return {bytes.begin(),
            bytes.begin() + utf8proc_encode_char(static_cast<int>(std::stol(digits, nullptr, 16)), bytes.data())};
  }

  std::string_view source_;
  std::string_view rest_;
  std::vector<Token>& tokens_;
  int line_ = 1;
};

}  // namespace

Tokens::Tokens(std::string_view source) {
  if (source.size() > kMaxBytes) fail("it has over {} bytes", kMaxBytes);
  std::string text = replaced(replaced(std::string(source), "\r\n", "\n"), "\r", "\n");
  if (text.ends_with('\n')) text.pop_back();
  Lexer(text, tokens_).run();
  tokens_.push_back({Kind::end, "the end", tokens_.empty() ? 1 : tokens_.back().line});
}

bool Tokens::sees(std::string_view word, std::size_t ahead) const {
  return (peek(ahead).kind == Kind::name || peek(ahead).kind == Kind::symbol) && peek(ahead).text == word;
}

Token Tokens::take() {
  Token token = peek();
  ++at_;
  return token;
}

bool Tokens::take_if(std::string_view word) {
  const bool there = sees(word);
  if (there) ++at_;
  return there;
}

void Tokens::expect(std::string_view word) {
  if (!take_if(word)) fail_here(std::format("'{}'", word));
}

std::string Tokens::take_name() {
  if (peek().kind != Kind::name) fail_here("a name");
  return take().text;
}

void Tokens::fail_here(std::string_view wanted) const {
  fail("line {}: expected {}, not '{}'", peek().line, wanted, peek().text.substr(0, 40));
}

}  // namespace hearth::formats::jinja
