#include "speech/parakeet/segments.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "speech/code_points.h"
#include "speech/parakeet/timed_words.h"

namespace hearth::speech {
namespace {

constexpr double kParakeetFrameSeconds = 0.08;

// In encoder frames: 1.2 s and 12 s.
constexpr int kSegmentBreakFrames = 15;
constexpr int kMaxSegmentFrames = 150;

using TimedWords = std::span<const TimedWord>;

/// Whether the word ends with one of `marks`, perhaps inside closing quotes or brackets.
bool ends_with_mark(const TimedWord& word, std::u32string_view marks) {
  const std::u32string text = to_code_points(word.text);
  const std::size_t last = text.find_last_not_of(U"\"'”’»)]");
  return last != text.npos && marks.find(text[last]) != marks.npos;
}

/// Titles and initials, whose full stop has a capital after it in the middle of a sentence.
bool precedes_a_name(const TimedWord& word) {
  static const std::set<std::u32string_view> kTitles = {U" Mr.", U" Mrs.", U" Ms.", U" Dr.",  U" Prof.", U" St.",
                                                        U" Sr.", U" Sra.", U" Hr.", U" Mme.", U" Sig."};
  const std::u32string text = to_code_points(word.text);
  // "I." ends many an English sentence.
  const bool is_initial = text.size() == 3 && utf8proc_isupper(text[1]) != 0 && text[1] != U'I' && text[2] == U'.';
  return is_initial || kTitles.contains(text);
}

bool starts_a_segment(const TimedWord& before, const TimedWord& word) {
  if (word.start - before.end >= kSegmentBreakFrames) return true;
  const bool in_lower_case = utf8proc_islower(to_code_points(word.text).at(1)) != 0;
  return ends_with_mark(before, U".?!…") && !in_lower_case && !precedes_a_name(before);
}

/// Where to halve a sentence: after a comma if there is one, and otherwise at a pause. Nearer the middle is better, and
/// the first and last sixths are left alone. 0 if there is no place.
std::size_t best_cut(TimedWords words) {
  const double middle = (words.front().start + words.back().end) / 2.0;
  const double half_length = middle - words.front().start;
  std::size_t best = 0;
  double best_score = 0;
  for (std::size_t index = 1; index < words.size(); ++index) {
    const double centrality = 1 - std::abs(words[index].start - middle) / half_length;
    if (centrality < 1.0 / 3) continue;
    const int pause = words[index].start - words[index - 1].end;
    const double score = centrality * (ends_with_mark(words[index - 1], U",;:") ? 100 : 1 + pause);
    if (score > best_score) best = index;
    best_score = std::max(best_score, score);
  }
  return best;
}

void append_in_short_parts(TimedWords sentence, std::vector<TimedWords>& parts) {
  const std::size_t cut = sentence.back().end - sentence.front().start > kMaxSegmentFrames ? best_cut(sentence) : 0;
  if (cut == 0) {
    parts.push_back(sentence);
  } else {
    append_in_short_parts(sentence.first(cut), parts);
    append_in_short_parts(sentence.subspan(cut), parts);
  }
}

std::vector<TimedWords> cut_into_segments(TimedWords words) {
  std::vector<TimedWords> parts;
  std::size_t first = 0;
  for (std::size_t index = 1; index < words.size(); ++index) {
    // A segment must take some time, or no subtitle would show it.
    const bool both_take_time = words[index - 1].end > words[first].start && words[index].end > words[index].start;
    if (!both_take_time || !starts_a_segment(words[index - 1], words[index])) continue;
    append_in_short_parts(words.subspan(first, index - first), parts);
    first = index;
  }
  append_in_short_parts(words.subspan(first), parts);
  return parts;
}

Segment segment_of_words(TimedWords words, const ClipSegmentOptions& options) {
  const auto time_of = [&](int frame) {
    const double rounded = std::round((options.start + frame * kParakeetFrameSeconds) * 100) / 100;
    return std::clamp(rounded, options.start, options.start + options.duration);
  };
  Segment segment{.start = time_of(words.front().start),
                  .end = time_of(words.back().end),
                  .seek = std::llround(options.start * 100)};
  for (const TimedWord& word : words) {
    segment.text += word.text;
    if (options.word_timestamps) {
      segment.words.push_back({word.text, time_of(word.start), time_of(word.end), word.probability});
    }
    for (const TimedToken& token : word.tokens) {
      segment.tokens.push_back(token.id);
      segment.avg_logprob += token.logprob;
    }
  }
  segment.avg_logprob /= static_cast<float>(segment.tokens.size());
  return segment;
}

}  // namespace

std::vector<Segment> parakeet_segments(std::span<const TimedToken> tokens, std::span<const std::string> pieces,
                                       const ClipSegmentOptions& options) {
  const std::vector<TimedWord> words = timed_words(tokens, pieces);
  if (words.empty()) return {};
  if (!options.segment_timestamps) return {segment_of_words(words, options)};
  std::vector<Segment> segments;
  for (const TimedWords part : cut_into_segments(words)) segments.push_back(segment_of_words(part, options));
  return segments;
}

}  // namespace hearth::speech
