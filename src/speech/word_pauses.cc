#include "speech/word_pauses.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "media/levels.h"
#include "speech/frames.h"

namespace hearth::speech {
namespace {

/// In seconds.
struct Interval {
  double start;
  double end;
};

/// The closure of a consonant is silent too, but shorter.
constexpr int kMinPauseFrames = 12;
/// A word's last sound fades for about this long below the level that counts as silence.
constexpr double kFade = 0.04;
constexpr double kMinWord = 0.03;
/// More sound than this between a word and a silence is noise, or speech that is not in the text.
constexpr double kMaxGrowth = 0.4;

/// Well below the speech, or near the background noise where that is higher.
float silence_threshold(std::span<const float> levels) {
  const float speech = media::percentile(levels, 0.95);
  return std::max(speech - 30, std::min(media::percentile(levels, 0.05) + 6, speech - 12));
}

std::vector<Interval> silences_in(std::span<const float> levels, double start) {
  const float threshold = silence_threshold(levels);
  std::vector<Interval> silences;
  for (std::ptrdiff_t first = 0, end = 0; first < std::ssize(levels); first = end + 1) {
    for (end = first; end < std::ssize(levels) && levels[end] < threshold;) ++end;
    if (end - first >= kMinPauseFrames || (end > first && (first == 0 || end == std::ssize(levels))))
      silences.push_back({start + seconds_of(first), start + seconds_of(end)});
  }
  return silences;
}

/// A breath, or noise that is not quite silence, may come before a word. No word's own first sound is this weak for
/// this long.
void skip_weak_opening(Word& word, std::span<const float> levels, double start) {
  constexpr float kWeakBelowPeak = 20;
  constexpr int kMinWeakFrames = 17;
  // A click is shorter than this, and a word's first sound rises for about as long.
  constexpr int kOnsetFrames = 3;
  const auto place_of = [&](double time) {
    return levels.begin() +
           std::clamp<std::ptrdiff_t>(std::lround((time - start) * kFramesPerSecond), 0, std::ssize(levels));
  };
  const std::span own(place_of(word.start), place_of(std::max(word.start, word.end)));
  if (own.empty()) return;
  const auto onset =
      std::ranges::search_n(own, kOnsetFrames, std::ranges::max(own) - kWeakBelowPeak, std::greater()).begin();
  if (onset != own.end() && onset - own.begin() >= kMinWeakFrames)
    word.start += seconds_of(onset - own.begin() - kOnsetFrames);
}

void fit_to_words(Segment& segment) {
  if (segment.words.empty()) return;
  segment.start = segment.words.front().start;
  // A segment without length would be dropped.
  segment.end = std::max(segment.words.back().end, segment.start + seconds_of(1));
}

}  // namespace

void give_pauses_back(std::span<Segment> segments, std::span<const float> levels, double start) {
  std::vector<Word*> words;
  for (Segment& segment : segments) {
    for (Word& word : segment.words) words.push_back(&word);
  }
  if (words.empty() || levels.empty()) return;

  // Boundary i lies before word i. A breath or a click may divide its pause into several silences.
  std::map<std::size_t, Interval> pauses;
  for (const Interval& silence : silences_in(levels, start)) {
    const auto distance = [&](std::size_t boundary) {
      const double from = boundary == 0 ? -HUGE_VAL : words[boundary - 1]->end;
      const double to = boundary == words.size() ? HUGE_VAL : words[boundary]->start;
      const double middle = (silence.start + silence.end) / 2;
      return std::max({0.0, from - middle, middle - to});
    };
    const std::size_t nearest = std::ranges::min(std::views::iota(std::size_t{0}, words.size() + 1), {}, distance);
    if (distance(nearest) <= silence.end - silence.start)
      pauses.try_emplace(nearest, silence).first->second.end = silence.end;
  }
  const auto rounded = [](double time) { return std::round(time * kFramesPerSecond) / kFramesPerSecond; };
  for (const auto& [boundary, pause] : pauses) {
    Word* before = boundary > 0 ? words[boundary - 1] : nullptr;
    Word* after = boundary < words.size() ? words[boundary] : nullptr;
    if (after != nullptr && pause.end < after->end - kMinWord && pause.end >= after->start - kMaxGrowth)
      after->start = rounded(pause.end);
    if (before != nullptr && pause.start > before->start + kMinWord && pause.start <= before->end + kMaxGrowth)
      before->end = rounded(std::min(pause.start + kFade, pause.end));
    if (before != nullptr && after != nullptr) before->end = std::min(before->end, after->start);
  }
  for (Word* word : words) skip_weak_opening(*word, levels, start);
  for (Segment& segment : segments) fit_to_words(segment);
}

void trim_words_to_speech(Segment& segment, std::span<const FrameRange> speech, double offset) {
  // The detector drops out within a word now and then, and notices a soft first sound late.
  constexpr int kMinGapFrames = 25;
  constexpr int kOnsetFrames = 3;
  constexpr double kMinTrim = 0.1;
  std::vector<Interval> stretches;
  for (std::int64_t last_end = 0; const auto [start, end] : speech) {
    if (stretches.empty() || start - last_end >= kMinGapFrames)
      stretches.push_back({offset + seconds_of(start - kOnsetFrames)});
    stretches.back().end = offset + seconds_of(last_end = end);
  }
  if (stretches.empty()) return;
  for (Word& word : segment.words) {
    const auto overlap = [&](const Interval& stretch) {
      return std::min(word.end, stretch.end) - std::max(word.start, stretch.start);
    };
    const Interval own = std::ranges::max(stretches, {}, overlap);
    if (overlap(own) < kMinWord) continue;
    if (own.start - word.start > kMinTrim) word.start = own.start;
    if (word.end - own.end > kMinTrim) word.end = own.end;
  }
  fit_to_words(segment);
}

}  // namespace hearth::speech
