#include "speech/subtitles.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "base/fail.h"

namespace hearth::speech {
namespace {

/// A letter with its accents, or all the parts of an emoji.
struct Character {
  std::string text;
  double start = 0;
  double end = 0;
  bool may_start_line = false;

  bool is_space() const { return text == " "; }
};

struct CodePoint {
  std::int32_t value = 0;
  std::string_view bytes;
};

/// Line breaks and other control characters become spaces, since they would end a cue.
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

/// With single spaces, and none at either end.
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

std::size_t first_line_length(std::span<const Character> characters, const CueLayout& layout) {
  const auto limit = static_cast<std::size_t>(layout.max_line_length);
  if (limit == 0 || characters.size() <= limit) return characters.size();
  for (std::size_t length = limit; length > 0; --length) {
    if (characters[length].may_start_line) return length;
  }
  if (!layout.keep_words_whole && limit > 1) return limit;
  return std::ranges::find(characters.subspan(limit), true, &Character::may_start_line) - characters.begin();
}

void append_cues(const Segment& segment, const CueLayout& layout, std::vector<Cue>& cues) {
  const Word whole{segment.text, segment.start, segment.end};
  const bool by_word = layout.max_line_length > 0 && !segment.words.empty();
  const std::vector<Character> characters = timed_characters(by_word ? std::span(segment.words) : std::span(&whole, 1));

  std::span<const Character> rest = characters;
  for (int index = 0; !rest.empty(); ++index) {
    std::span<const Character> line = rest.first(first_line_length(rest, layout));
    rest = rest.subspan(line.size());
    if (line.back().is_space()) line = line.first(line.size() - 1);
    if (!rest.empty() && rest.front().is_space()) rest = rest.subspan(1);

    if (index % layout.max_lines == 0) cues.push_back({.start = line.front().start});
    cues.back().end = line.back().end;
    std::string& text = cues.back().lines.emplace_back();
    for (const Character& character : line) text += character.text;
  }
}

}  // namespace

std::vector<Cue> make_cues(std::span<const Segment> segments, const CueLayout& layout) {
  if (layout.max_line_length < 0 || layout.max_lines < 1) {
    fail<OptionError>("a cue cannot have {} lines of {} characters", layout.max_lines, layout.max_line_length);
  }
  std::vector<Cue> cues;
  for (const Segment& segment : segments) append_cues(segment, layout, cues);
  return cues;
}

}  // namespace hearth::speech
