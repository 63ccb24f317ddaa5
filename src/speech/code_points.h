#pragma once

#include <utf8proc.h>

#include <string>
#include <string_view>

namespace hearth::speech {

/// Bytes that are not UTF-8 are skipped.
inline std::u32string to_code_points(std::string_view text) {
  std::u32string points;
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
    if (length > 0) points.push_back(point);
    text.remove_prefix(length > 0 ? length : 1);
  }
  return points;
}

inline std::string to_utf8(std::u32string_view points) {
  std::string text;
  for (const char32_t point : points) {
    utf8proc_uint8_t bytes[4];
    text.append(bytes, bytes + utf8proc_encode_char(static_cast<utf8proc_int32_t>(point), bytes));
  }
  return text;
}

inline bool is_upper_point(char32_t point) { return utf8proc_isupper(static_cast<utf8proc_int32_t>(point)) != 0; }
inline bool is_lower_point(char32_t point) { return utf8proc_islower(static_cast<utf8proc_int32_t>(point)) != 0; }
inline bool is_letter_point(char32_t point) { return utf8proc_category_string(point)[0] == 'L'; }
inline bool is_punctuation_point(char32_t point) { return utf8proc_category_string(point)[0] == 'P'; }

}  // namespace hearth::speech
