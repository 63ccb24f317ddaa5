#include "speech/subtitles/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "base/fail.h"

namespace hearth::speech {
namespace {

struct CodePoint {
  std::int32_t value = 0;
  std::string_view bytes;
};

std::vector<CodePoint> code_points(std::string_view text) {
  std::vector<CodePoint> points;
  while (!text.empty()) {
    std::int32_t value = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &value);
    if (size < 0) fail("a transcript's text is not valid UTF-8");
    const utf8proc_category_t category = utf8proc_category(value);
    const bool is_control =
        category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
    points.push_back(is_control ? CodePoint{' ', " "} : CodePoint{value, text.substr(0, size)});
    text.remove_prefix(size);
  }
  return points;
}

}  // namespace

std::vector<Character> timed_characters(std::span<const Word> words) {
  std::vector<Character> characters;
  std::int32_t previous = ' ';
  std::int32_t grapheme_state = 0;
  for (const Word& word : words) {
    const std::vector<CodePoint> points = code_points(word.text);
    const double letters = std::ranges::count_if(points, [](const CodePoint& point) { return point.value != ' '; });
    int done = 0;
    for (const auto& [value, bytes] : points) {
      const bool is_new = utf8proc_grapheme_break_stateful(previous, value, &grapheme_state) || previous == ' ';
      if (value == ' ') {
        if (previous != ' ') characters.push_back({.text = " ", .may_start_line = true});
      } else {
        // Words with no space between them are a place to break in Chinese, but not in "3" and ".5".
        const bool may_start_line = done == 0 && std::max(value, previous) > 0x7F;
        if (is_new) characters.push_back({"", std::lerp(word.start, word.end, done / letters), 0, may_start_line});
        characters.back().text += bytes;
        characters.back().end = std::lerp(word.start, word.end, ++done / letters);
      }
      previous = value;
    }
  }
  if (!characters.empty() && characters.back().is_space()) characters.pop_back();
  return characters;
}

}  // namespace hearth::speech
