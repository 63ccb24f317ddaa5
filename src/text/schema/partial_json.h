#pragma once

#include "text/schema/characters.h"
#include "text/schema/value.h"

namespace hearth::text::schema {

/// A JSON parser that takes a byte at a time, and is cheap to copy.
class PartialJson {
 public:
  enum class Expect { value, value_or_close, key, key_or_close, key_text, colon, string, number, comma_or_close, end };

  /// False if no JSON goes on that way, or a key comes twice. The parser is then of no more use.
  bool push(char byte);
  /// Within a string: puts a character in place of the one that has been begun, if any.
  bool push_character(char32_t character);
  /// The text ends here. False if it is not a whole value.
  bool finish();
  /// From here on, takes only the plainest way to write a value: little white space, and no needless escape or
  /// exponent.
  void be_strict() { is_strict_ = true; }

  Expect expects() const { return expect_; }
  bool is_whole() const { return expect_ == Expect::end && literal_rest_.empty(); }
  /// What the character can be whose first bytes have come, if any have.
  std::optional<CharacterRange> begun_character() const;
  /// What is missing of "true", "false" or "null". Its first letter has already made the value.
  std::string_view literal_rest() const { return literal_rest_; }

  /// Every open value, the outermost first and each pointing to the next, or else the whole value. Empty before the
  /// first byte. They point into the parser.
  std::vector<Instance> instances() const;

 private:
  struct Container {
    std::shared_ptr<const Value> value;
    /// That of the member which is being written.
    std::string key;
  };

  bool push_between_tokens(char byte);
  bool push_in_string(char byte);
  bool start_value(char byte);
  bool continues_number(char byte) const;
  bool end_number();
  bool close(char bracket);
  void add(std::shared_ptr<const Value> value);
  Value new_value(Type type) const;

  std::vector<Container> open_;
  std::shared_ptr<const Value> whole_;
  /// The string or number that is being written.
  Value scalar_;
  std::string character_bytes_;
  std::string_view literal_rest_;
  Expect expect_ = Expect::value;
  int spaces_ = 0;
  bool has_line_feed_ = false;
  bool is_strict_ = false;
  /// `is_strict_` as it was when the key, the number or the character began, so that each can still be finished.
  bool is_token_strict_ = false;
  bool is_character_strict_ = false;
};

}  // namespace hearth::text::schema
