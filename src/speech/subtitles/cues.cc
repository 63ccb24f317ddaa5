#include "speech/subtitles/cues.h"

#include <algorithm>

#include "base/fail.h"
#include "speech/subtitles/characters.h"

namespace hearth::speech {
namespace {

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

    if (index % layout.max_lines == 0) cues.push_back({.start = line.front().start, .speaker = segment.speaker});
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
