#include "formats/jinja/strings.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/fail.h"

namespace hearth::formats::jinja {
namespace {

utf8proc_int32_t code_of(std::string_view character) {
  utf8proc_int32_t code = 0;
  utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(character.data()), std::ssize(character), &code);
  return code < 0 ? 0xFFFD : code;
}

bool is_space(std::string_view character) {
  const utf8proc_property_t& property = *utf8proc_get_property(code_of(character));
  return property.category == UTF8PROC_CATEGORY_ZS || property.bidi_class == UTF8PROC_BIDI_CLASS_WS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_B || property.bidi_class == UTF8PROC_BIDI_CLASS_S;
}

std::string stripped(std::string_view text, const Value& unwanted, bool left, bool right) {
  const auto goes = [&](std::string_view character) {
    return unwanted.is<std::string>() ? unwanted.string().find(character) != std::string::npos : is_space(character);
  };
  const std::vector<std::string_view> all = characters(text);
  for (auto each = all.begin(); left && each != all.end() && goes(*each); ++each) text.remove_prefix(each->size());
  for (auto each = all.rbegin(); right && !text.empty() && goes(*each); ++each) text.remove_suffix(each->size());
  return std::string(text);
}

std::string recased(std::string_view text, std::string_view how) {
  std::string result;
  bool in_word = false;
  for (const std::string_view character : characters(text)) {
    const utf8proc_int32_t code = code_of(character);
    const bool upper = how == "upper" || (how == "capitalize" && result.empty()) || (how == "title" && !in_word);
    in_word = utf8proc_toupper(code) != utf8proc_tolower(code);
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto size = utf8proc_encode_char(upper ? utf8proc_toupper(code) : utf8proc_tolower(code), bytes.data());
    result.append(bytes.begin(), bytes.begin() + size);
  }
  return result;
}

/// A negative `max` is no limit.
List split(std::string_view text, const std::string& separator, Integer max) {
  if (separator.empty()) fail("it splits at an empty separator");
  List parts;
  for (std::size_t at = 0; std::ssize(parts) != max && (at = text.find(separator)) != std::string_view::npos;) {
    parts.emplace_back(std::string(text.substr(0, at)));
    text.remove_prefix(at + separator.size());
    if (parts.size() > kMaxItems) fail("it makes a list of over {} items", kMaxItems);
  }
  parts.emplace_back(std::string(text));
  return parts;
}

List words(std::string_view text) {
  List parts;
  std::string word;
  for (const std::string_view character : characters(text)) {
    if (!is_space(character)) word += character;
    if (is_space(character) && !word.empty()) parts.emplace_back(std::exchange(word, ""));
  }
  if (!word.empty()) parts.emplace_back(word);
  return parts;
}

std::string joined(const List& parts, const std::string& separator) {
  std::string result;
  for (std::size_t at = 0; at < parts.size() && result.size() <= kMaxTextBytes; ++at) {
    result += (at == 0 ? "" : separator) + parts[at].text();
  }
  return result;
}

}  // namespace

std::vector<std::string_view> characters(std::string_view text) {
  std::vector<std::string_view> result;
  for (; !text.empty(); text.remove_prefix(result.back().size())) {
    result.push_back(text.substr(0, std::max<int>(1, utf8proc_utf8class[static_cast<unsigned char>(text[0])])));
  }
  return result;
}

std::string string_repr(std::string_view text) {
  const char quote = text.find('\'') != std::string::npos && text.find('"') == std::string::npos ? '"' : '\'';
  std::string result(1, quote);
  for (const std::string_view character : characters(text)) {
    const utf8proc_int32_t code = code_of(character);
    const utf8proc_category_t kind = utf8proc_category(code);
    if (const auto named = std::string_view("\n\r\t").find(character); named != std::string_view::npos) {
      result += {'\\', "nrt"[named]};
    } else if (code != ' ' && (kind == UTF8PROC_CATEGORY_CN || kind >= UTF8PROC_CATEGORY_ZS)) {
      result += code <= 0xFF     ? std::format("\\x{:02x}", code)
                : code <= 0xFFFF ? std::format("\\u{:04x}", code)
                                 : std::format("\\U{:08x}", code);
    } else {
      if (code == quote || code == '\\') result += '\\';
      result += character;
    }
  }
  return result + quote;
}

std::optional<Value> call_string_method(const std::string& text, std::string_view name, const Arguments& arguments) {
  const Value first = arguments.get(0, "sep");
  if (name == "strip" || name == "lstrip" || name == "rstrip")
    return stripped(text, first, name != "rstrip", name != "lstrip");
  if (name == "upper" || name == "lower" || name == "title" || name == "capitalize") return recased(text, name);
  if (name == "startswith" || name == "endswith") {
    return std::ranges::any_of(first.is<List>() ? first.items() : List{first}, [&](const Value& part) {
      return name == "startswith" ? text.starts_with(part.string()) : text.ends_with(part.string());
    });
  }
  if (name == "split") {
    if (first.is<Undefined, std::nullptr_t>()) return words(text);
    return split(text, first.string(), arguments.get(1, "maxsplit", Integer{-1}).integer());
  }
  if (name == "replace") {
    return joined(split(text, first.string(), arguments.get(2, "count", Integer{-1}).integer()),
                  arguments.get(1, "new").string());
  }
  if (name == "join") return joined(first.items(), text);
  if (name == "count") return Integer{std::ssize(split(text, first.string(), -1)) - 1};
  if (name == "find") {
    const std::size_t at = text.find(first.string());
    return Integer{at == std::string::npos ? -1 : std::ssize(characters(std::string_view(text).substr(0, at)))};
  }
  return std::nullopt;
}

}  // namespace hearth::formats::jinja
