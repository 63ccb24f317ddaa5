#include "speech/subtitles/cue_words.h"

#include <unicode/brkiter.h>
#include <unicode/utext.h>

#include <algorithm>
#include <memory>

#include "base/fail.h"
#include "speech/recording/written_style.h"
#include "speech/subtitles/break_costs.h"
#include "speech/subtitles/characters.h"

namespace hearth::speech {
namespace {

/// Tells where a word may start without a space before it: where ICU allows a new line, and also finds a new word.
class SpacelessBreaks {
 public:
  SpacelessBreaks()
      : lines_(icu::BreakIterator::createLineInstance(icu::Locale("ja@lb=strict"), status_)),
        words_(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status_)) {
    if (U_FAILURE(status_) != 0) fail("ICU cannot break lines: {}", u_errorName(status_));
  }

  /// For each byte.
  std::vector<bool> in(const std::string& text) {
    const icu::LocalUTextPointer view(utext_openUTF8(nullptr, text.data(), std::ssize(text), &status_));
    lines_->setText(view.getAlias(), status_);
    words_->setText(view.getAlias(), status_);
    std::vector<bool> breaks(text.size() + 1);
    for (int at = words_->next(); at != icu::BreakIterator::DONE; at = words_->next())
      breaks[at] = lines_->isBoundary(at) != 0;
    return breaks;
  }

 private:
  UErrorCode status_ = U_ZERO_ERROR;
  std::unique_ptr<icu::BreakIterator> lines_;
  std::unique_ptr<icu::BreakIterator> words_;
};

/// French sets some punctuation off by a space, at which no line may break.
bool is_bound_across_space(const std::string& before, const std::string& next) {
  return before == "«" || next == "»" ||
         (next.size() == 1 && std::string_view("?!:;%").find(next) != std::string::npos);
}

void append_words(const Segment& segment, int max_length, SpacelessBreaks& spaceless, std::vector<CueWord>& words) {
  const Word whole{segment.text, segment.start, segment.end};
  const std::vector<Character> characters =
      timed_characters(segment.words.empty() ? std::span(&whole, 1) : std::span(segment.words));
  std::string text;
  for (const Character& character : characters) text += character.text;
  const std::vector<bool> breaks = spaceless.in(text);

  bool follows_space = segment.text.starts_with(' ');
  for (std::size_t at = 0; const Character& character : characters) {
    const std::size_t offset = std::exchange(at, at + character.text.size());
    if (character.is_space()) {
      follows_space = true;
      continue;
    }
    const bool has_room = offset > 0 && words.back().length + (follows_space ? 2 : 1) <= max_length;
    if (has_room && follows_space && is_bound_across_space(words.back().text, character.text)) {
      words.back().text += ' ';
      ++words.back().length;
    } else if (!has_room || follows_space || (breaks[offset] && text[offset - 1] != '-' && text[offset - 1] != '/')) {
      words.push_back({.follows_space = follows_space, .start = character.start});
    }
    follows_space = false;
    words.back().text += character.text;
    words.back().end = character.end;
    ++words.back().length;
  }
}

}  // namespace

std::vector<CueWord> cue_words(std::span<const Segment> segments, int max_length) {
  // A model ends a segment, and a writer a line, where the sense allows it, even without punctuation.
  constexpr double kSegmentEndShare = 0.5;
  SpacelessBreaks spaceless;
  std::vector<CueWord> words;
  for (const Segment& segment : segments) {
    const std::size_t first = words.size();
    append_words(segment, max_length, spaceless, words);
    for (std::size_t index = std::max<std::size_t>(1, first); index < words.size(); ++index) {
      // Chinese and Japanese have a space only in place of a comma.
      const bool ends_clause = words[index].follows_space && (segment.language == "zh" || segment.language == "ja");
      words[index - 1].cost =
          break_cost(words[index - 1].text + (ends_clause && !ends_sentence(words[index - 1].text) ? "," : ""),
                     words[index].text, segment.language) *
          (index == first ? kSegmentEndShare : 1);
    }
  }
  return words;
}

}  // namespace hearth::speech
