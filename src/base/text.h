#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>
#include <vector>

namespace hearth {

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

inline std::string trim(std::string_view text, std::string_view unwanted = " \t\r\n\v\f") {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(unwanted) + 1));
}

inline std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

/// Trims the text, and makes one space of each run of white space.
inline std::string with_single_spaces(std::string_view text) {
  std::string result;
  for (const char c : trim(text)) {
    const bool is_space = std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!is_space || result.back() != ' ') result += is_space ? ' ' : c;
  }
  return result;
}

template <typename Texts>
std::string joined(const Texts& texts, std::string_view separator) {
  std::string result;
  for (const std::string_view text : texts) result.append(result.empty() ? "" : separator).append(text);
  return result;
}

/// The trimmed items between commas. An empty text has none.
inline std::vector<std::string> list_items(std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t start = 0, end = 0; end < text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    items.push_back(trim(text.substr(start, end - start)));
  }
  return items;
}

/// Spells out the control characters, but for tabs and line breaks, so that a terminal shows them and obeys none.
inline std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    // U+0080 to U+009F are controls too.
    const bool is_c1 = text[at] == '\xC2' && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    const auto code = static_cast<unsigned char>(text[is_c1 ? ++at : at]);
    if (is_c1 || code == 0x7F || (code < ' ' && code != '\t' && code != '\n')) {
      constexpr std::string_view kDigits = "0123456789abcdef";
      result += {'\\', 'x', kDigits[code / 16], kDigits[code % 16]};
    } else {
      result += text[at];
    }
  }
  return result;
}

inline bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace hearth
