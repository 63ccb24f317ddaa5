#include "text/schema/partial_json.h"

#include <utf8proc.h>

#include <array>

namespace hearth::text::schema {
namespace {

constexpr std::size_t kMaxDepth = 60;
/// White space is bounded, so that a model cannot go on with it for ever.
constexpr int kMaxSpaces = 128;
constexpr int kMaxStrictSpaces = 21;

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

}  // namespace

bool PartialJson::push(char byte) {
  if (!literal_rest_.empty()) return std::exchange(literal_rest_, literal_rest_.substr(1))[0] == byte;
  if (expect_ == Expect::string || expect_ == Expect::key_text) return push_in_string(byte);
  if (expect_ == Expect::number) {
    if (continues_number(byte)) {
      scalar_.text += byte;
      return scalar_.text.size() <= kLongestNumber;
    }
    if (!end_number()) return false;
  }
  if (byte != ' ' && byte != '\n' && byte != '\t' && byte != '\r') {
    spaces_ = 0;
    has_line_feed_ = false;
    return push_between_tokens(byte);
  }
  // The strict forms are one space, or one line feed and an indent.
  const bool is_plain = spaces_ == 0 ? byte == ' ' || byte == '\n' : has_line_feed_ && (byte == ' ' || byte == '\t');
  has_line_feed_ |= byte == '\n';
  return ++spaces_ <= (is_strict_ ? kMaxStrictSpaces : kMaxSpaces) && (is_plain || !is_strict_);
}

bool PartialJson::push_between_tokens(char byte) {
  using enum Expect;
  const bool may_close = expect_ == value_or_close || expect_ == key_or_close || expect_ == comma_or_close;
  if (byte == ']' || byte == '}') return may_close && close(byte);
  if (expect_ == value || expect_ == value_or_close) return start_value(byte);
  if (byte == '"' && (expect_ == key || expect_ == key_or_close)) {
    if (expect_ == key_or_close) is_token_strict_ = is_strict_;
    expect_ = key_text;
  } else if (byte == ':' && expect_ == colon) {
    expect_ = value;
  } else if (byte == ',' && expect_ == comma_or_close) {
    is_token_strict_ = is_strict_;
    expect_ = open_.back().value->type == kObject ? key : value;
  } else {
    return false;
  }
  return true;
}

Value PartialJson::new_value(Type type) const { return {.type = type, .key = open_.empty() ? "" : open_.back().key}; }

bool PartialJson::start_value(char byte) {
  if (byte == '[' || byte == '{') {
    open_.push_back({std::make_shared<const Value>(new_value(byte == '[' ? kArray : kObject))});
    expect_ = byte == '[' ? Expect::value_or_close : Expect::key_or_close;
    return open_.size() <= kMaxDepth;
  }
  if (byte == 'n' || byte == 'f' || byte == 't') {
    add(std::make_shared<const Value>(new_value(byte == 'n' ? kNull : byte == 'f' ? kFalse : kTrue)));
    literal_rest_ = byte == 'n' ? "ull" : byte == 'f' ? "alse" : "rue";
    return true;
  }
  const bool is_number = byte == '-' || is_digit(byte);
  scalar_ = new_value(is_number ? kNumber : kString);
  if (is_number) scalar_.text = byte;
  expect_ = is_number ? Expect::number : Expect::string;
  is_token_strict_ = is_strict_;
  return is_number || byte == '"';
}

bool PartialJson::continues_number(char byte) const {
  constexpr std::size_t kExponentDigits = 3;
  const std::string& text = scalar_.text;
  if (const std::size_t exponent = text.find_first_of("eE"); exponent != std::string::npos) {
    if (byte == '+' || byte == '-') return exponent + 1 == text.size();
    return is_digit(byte) && text.size() - text.find_last_of("eE+-") <= kExponentDigits;
  }
  if (is_digit(byte)) return text != "0" && text != "-0";
  if (!is_digit(text.back())) return false;
  return byte == '.' ? text.find('.') == std::string::npos : (byte == 'e' || byte == 'E') && !is_strict_;
}

bool PartialJson::end_number() {
  if (!is_digit(scalar_.text.back()) || std::isnan(number_of(scalar_.text))) return false;
  add(std::make_shared<const Value>(std::exchange(scalar_, {})));
  return true;
}

bool PartialJson::push_in_string(char byte) {
  if (byte == '"' && character_bytes_.empty()) {
    if (expect_ == Expect::string) {
      add(std::make_shared<const Value>(std::exchange(scalar_, {})));
      return true;
    }
    expect_ = Expect::colon;
    return open_.back().value->find(open_.back().key) == nullptr;
  }
  if (character_bytes_.empty()) is_character_strict_ = is_strict_;
  character_bytes_ += byte;
  const std::optional<CharacterRange> range = characters_starting(character_bytes_);
  return range && (!range->is_whole || push_character(range->first));
}

bool PartialJson::push_character(char32_t character) {
  const bool is_plain =
      character >= ' ' && character <= '~' && character != '"' && character != '\\' && character != '/';
  if (is_character_strict_ && is_plain && character_bytes_.starts_with('\\')) return false;
  character_bytes_.clear();
  std::array<char, 4> bytes{};
  const auto size = utf8proc_encode_char(character, reinterpret_cast<utf8proc_uint8_t*>(bytes.data()));
  (expect_ == Expect::string ? scalar_.text : open_.back().key).append(bytes.data(), size);
  return true;
}

std::optional<CharacterRange> PartialJson::begun_character() const {
  return character_bytes_.empty() ? std::nullopt : characters_starting(character_bytes_);
}

bool PartialJson::close(char bracket) {
  std::shared_ptr<const Value> value = std::move(open_.back().value);
  open_.pop_back();
  const bool matches = value->type == (bracket == ']' ? kArray : kObject);
  add(std::move(value));
  return matches;
}

void PartialJson::add(std::shared_ptr<const Value> value) {
  expect_ = open_.empty() ? Expect::end : Expect::comma_or_close;
  if (open_.empty()) {
    whole_ = std::move(value);
  } else {
    open_.back() = {open_.back().value->with(std::move(value))};
  }
}

bool PartialJson::finish() { return (expect_ != Expect::number || end_number()) && is_whole(); }

std::vector<Instance> PartialJson::instances() const {
  using enum Expect;
  using Stage = Instance::Stage;
  if (whole_) return {{whole_.get()}};
  std::vector<Instance> chain;
  chain.reserve(open_.size() + 1);
  for (const Container& each : open_) chain.push_back({each.value.get(), true, Stage::value, each.key});
  if (expect_ == string || expect_ == number) {
    chain.push_back({&scalar_, true});
  } else if (!chain.empty() && expect_ != value) {
    const bool in_key = expect_ == key || expect_ == key_text;
    chain.back().stage = in_key ? Stage::partial_key : expect_ == colon ? Stage::whole_key : Stage::none;
  }
  if (!chain.empty()) chain.back().is_strict = is_token_strict_;
  for (std::size_t at = 1; at < chain.size(); ++at) chain[at - 1].member = &chain[at];
  return chain;
}

}  // namespace hearth::text::schema
