#include "speech/subtitles/readable_cues.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "speech/subtitles/break_costs.h"
#include "speech/subtitles/cue_words.h"

namespace hearth::speech {
namespace {

// In seconds, rounded to the safe side of 5/6 s and of two frames at 24 a second.
constexpr double kMinDuration = 0.835;
constexpr double kMaxDuration = 6.999;
constexpr double kMinGap = 0.085;
/// A cue with no room after it may come this much before its speech.
constexpr double kMaxLeadIn = 0.4;

struct ReadingLimits {
  int line_length;
  double characters_per_second;
};

ReadingLimits reading_limits(std::string_view language) {
  if (language == "zh" || language == "yue") return {16, 9};
  if (language == "ja") return {13, 4};
  return language == "ko" ? ReadingLimits{16, 12} : ReadingLimits{42, 20};
}

using CueWords = std::span<const CueWord>;

int length_of(CueWords words) {
  int length = words.front().follows_space ? -1 : 0;
  for (const CueWord& word : words) length += word.length + (word.follows_space ? 1 : 0);
  return length;
}

std::string line_of(CueWords words) {
  std::string line;
  for (const CueWord& word : words) line += (word.follows_space && !line.empty() ? " " : "") + word.text;
  return line;
}

struct Lines {
  /// All of them, if the cue has one line.
  std::size_t words_in_first = 0;
  /// Infinite if they do not fit.
  double cost = HUGE_VAL;
};

Lines best_lines(CueWords words, int line_length) {
  constexpr double kSentenceWithinLine = 4;
  const auto sentence_ends = std::ranges::count(words.first(words.size() - 1), kBreakAfterSentence, &CueWord::cost);
  if (length_of(words) <= line_length) return {words.size(), kSentenceWithinLine * static_cast<double>(sentence_ends)};
  Lines best;
  for (std::size_t count = 1; count < words.size(); ++count) {
    const int upper = length_of(words.first(count));
    const int lower = length_of(words.subspan(count));
    if (upper > line_length || lower > line_length) continue;
    const double at_break = words[count - 1].cost;
    const double imbalance = static_cast<double>(upper - lower) / line_length;
    const double cost =
        at_break / 2 + 14 * imbalance * imbalance +
        kSentenceWithinLine * static_cast<double>(sentence_ends - (at_break == kBreakAfterSentence ? 1 : 0));
    if (cost < best.cost) best = {count, cost};
  }
  return best;
}

/// Apart from its lines. `next_start` is when the speech after it starts.
double timing_cost(CueWords words, double next_start, const ReadingLimits& limits) {
  constexpr double kEachCue = 5;
  constexpr double kLoneWord = 80;
  constexpr double kTooBrief = 150;
  constexpr double kLongPause = 0.6;
  const double room = std::min(next_start - kMinGap - words.front().start, kMaxDuration);
  const double length = length_of(words);
  double cost = kEachCue + (words.size() == 1 ? kLoneWord : 0) + (room < kMinDuration ? kTooBrief : 0);
  // For the characters that a reader has no time for, and for a cue that is mostly empty.
  cost += 12 * std::max(0.0, length - room * limits.characters_per_second) / limits.line_length;
  cost += 16 * std::max(0.0, 0.5 - length / limits.line_length);
  // Words that show long before they are said give the next thought away.
  for (std::size_t index = 1; index < words.size(); ++index)
    cost += 25 * std::max(0.0, words[index].start - words[index - 1].end - kLongPause);
  return cost;
}

/// A cue with the times of its speech, and how long a reader wants it.
struct SpokenCue {
  Cue cue;
  double reading_time;
};

void append_passage(CueWords words, const ReadingLimits& limits, double next_start, const std::string& speaker,
                    std::vector<SpokenCue>& cues) {
  // The least cost of the words from each one on, and where the first of those cues then ends.
  std::vector<double> costs(words.size() + 1, HUGE_VAL);
  std::vector<std::size_t> ends(words.size());
  costs.back() = 0;
  for (std::size_t first = words.size(); first-- > 0;) {
    for (std::size_t end = first + 1; end <= words.size(); ++end) {
      const CueWords cue = words.subspan(first, end - first);
      const Lines lines = best_lines(cue, limits.line_length);
      if (std::isinf(lines.cost) || (cue.size() > 1 && cue.back().end - cue.front().start > kMaxDuration)) break;
      const double after = end < words.size() ? words[end].start : next_start;
      // A pause is a break in the sense too.
      const double at_break = cue.back().cost * (1 - std::clamp(after - cue.back().end, 0.0, 0.7));
      const double cost = lines.cost + timing_cost(cue, after, limits) + at_break + costs[end];
      if (cost >= costs[first]) continue;
      costs[first] = cost;
      ends[first] = end;
    }
  }
  for (std::size_t first = 0; first < words.size(); first = ends[first]) {
    const CueWords cue = words.subspan(first, ends[first] - first);
    const std::size_t upper = best_lines(cue, limits.line_length).words_in_first;
    // An easy pace is a little below the limit.
    cues.push_back({{cue.front().start, cue.back().end, {line_of(cue.first(upper))}, speaker},
                    length_of(cue) / (0.85 * limits.characters_per_second)});
    if (upper < cue.size()) cues.back().cue.lines.push_back(line_of(cue.subspan(upper)));
  }
}

/// Lets each cue stay on into the silence after it. Two speakers' cues overlap only where their speech does.
std::vector<Cue> timed_for_reading(std::vector<SpokenCue> spoken, double recording_end) {
  constexpr double kLinger = 0.4;
  // A gap shorter than this is a flicker, and is closed down to kMinGap.
  constexpr double kMinVisibleGap = 0.5;
  std::ranges::stable_sort(spoken, {}, [](const SpokenCue& each) { return each.cue.start; });
  std::vector<Cue> cues;
  double earliest = 0;
  for (auto current = spoken.begin(); current != spoken.end(); ++current) {
    Cue& cue = cues.emplace_back(current->cue);
    const auto next = std::find_if(current + 1, spoken.end(), [&](const SpokenCue& other) {
      return other.cue.speaker == cue.speaker ||
             other.cue.start > std::max(cue.end - kLinger, cue.start + kMinDuration);
    });
    const double latest = next != spoken.end()        ? next->cue.start - kMinGap
                          : recording_end > cue.start ? std::max(recording_end, cue.end)
                                                      : HUGE_VAL;
    double end = std::max({cue.end + kLinger, cue.start + kMinDuration, cue.start + current->reading_time});
    if (next != spoken.end() && latest - end < kMinVisibleGap) end = latest;
    cue.end = std::max(cue.start + 0.001, std::min({end, latest, cue.start + kMaxDuration}));
    cue.start =
        std::clamp(cue.end - kMinDuration, std::min(cue.start, std::max(earliest, cue.start - kMaxLeadIn)), cue.start);
    if (next == spoken.end()) cue.end = std::max(cue.end, cue.start + kMinDuration);
    earliest = std::max(earliest, cue.end + kMinGap);
  }
  return cues;
}

}  // namespace

std::vector<Cue> make_readable_cues(const Transcript& transcript, bool labels_speakers) {
  std::vector<Segment> segments = transcript.segments;
  for (Segment& segment : segments) {
    if (transcript.translated || segment.language.empty())
      segment.language = transcript.translated ? "en" : transcript.language;
  }
  std::vector<SpokenCue> cues;
  for (auto first = segments.begin(), end = first; first != segments.end(); first = end) {
    end = std::find_if(first, segments.end(), [&](const Segment& segment) {
      return segment.speaker != first->speaker ||
             reading_limits(segment.language).line_length != reading_limits(first->language).line_length;
    });
    const ReadingLimits limits = reading_limits(first->language);
    const bool is_labelled = labels_speakers && !first->speaker.empty();
    const std::string label = is_labelled ? std::format("[{:.4}] ", first->speaker) : "";
    std::vector<CueWord> words = cue_words({first, end}, limits.line_length - static_cast<int>(label.size()));
    if (words.empty()) continue;
    words[0].text.insert(0, label);
    words[0].length += static_cast<int>(label.size());
    append_passage(words, limits, end != segments.end() ? std::max(end->start, words.back().end) : HUGE_VAL,
                   first->speaker, cues);
  }
  return timed_for_reading(std::move(cues), transcript.duration);
}

}  // namespace hearth::speech
