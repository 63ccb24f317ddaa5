#include "speech/whisper/words.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/text.h"

namespace hearth::speech {
namespace {

constexpr std::string_view kAsciiPunctuation = R"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)";
constexpr std::string_view kSentenceEnds = ".。!！?？";
constexpr std::string_view kOpeningPunctuation = "\"'“¿([{-";
constexpr std::string_view kClosingPunctuation = "\"'.。,，!！?？:：”)]}、";
constexpr double kMaxMedianSeconds = 0.7;

struct TokenRun {
  Word word;
  int tokens = 0;
};

bool is_among(std::string_view text, std::string_view marks) { return marks.find(text) != std::string_view::npos; }

double duration(const Word& word) { return word.end - word.start; }

std::vector<TokenRun> split_words(const Whisper& whisper, std::span<const int> tokens, const TokenTiming& timing,
                                  std::string_view language) {
  const bool spaced = !std::set<std::string_view>{"zh", "ja", "th", "lo", "my", "yue"}.contains(language);
  const auto continues_character = [&](std::size_t index) {
    const std::string_view bytes = whisper.tokenizer.bytes(tokens[index]);
    return !bytes.empty() && (bytes[0] & 0xC0) == 0x80;
  };
  std::vector<TokenRun> words;
  for (std::size_t first = 0, end = 1; first < tokens.size(); first = end++) {
    while (end < tokens.size() && continues_character(end)) ++end;
    const std::string piece = whisper.text_of(tokens.subspan(first, end - first));
    if (words.empty() || !spaced || piece.starts_with(' ') || is_among(trim(piece), kAsciiPunctuation)) {
      words.push_back({{.start = timing.boundaries[first]}});
    }
    TokenRun& run = words.back();
    run.word.text += piece;
    run.word.end = timing.boundaries[end];
    for (std::size_t index = first; index < end; ++index) run.word.probability += timing.probabilities[index];
    run.tokens += static_cast<int>(end - first);
  }
  for (TokenRun& run : words) run.word.probability /= static_cast<float>(run.tokens);
  return words;
}

double median_duration(std::span<const TokenRun> words) {
  std::vector<double> durations;
  for (const TokenRun& run : words) {
    if (duration(run.word) > 0) durations.push_back(duration(run.word));
  }
  if (durations.empty()) return 0;
  std::ranges::sort(durations);
  return std::min(kMaxMedianSeconds,
                  std::midpoint(durations[(durations.size() - 1) / 2], durations[durations.size() / 2]));
}

/// The pause between two sentences is otherwise counted into a word beside it.
void shorten_at_sentence_ends(std::span<TokenRun> words, double longest) {
  for (std::size_t index = 1; index < words.size(); ++index) {
    Word& word = words[index].word;
    if (duration(word) <= longest) continue;
    if (is_among(word.text, kSentenceEnds)) {
      word.end = word.start + longest;
    } else if (is_among(words[index - 1].word.text, kSentenceEnds)) {
      word.start = word.end - longest;
    }
  }
}

/// The word that receives punctuation keeps its own times.
void merge_punctuation(std::vector<TokenRun>& words) {
  for (auto index = std::ssize(words) - 2; index >= 0; --index) {
    const TokenRun& mark = words[index];
    if (!mark.word.text.starts_with(' ') || !is_among(trim(mark.word.text), kOpeningPunctuation)) continue;
    words[index + 1].word.text.insert(0, mark.word.text);
    words[index + 1].tokens += mark.tokens;
    words.erase(words.begin() + index);
  }
  for (std::ptrdiff_t index = 1; index < std::ssize(words); ++index) {
    TokenRun& before = words[index - 1];
    if (before.word.text.ends_with(' ') || !is_among(words[index].word.text, kClosingPunctuation)) continue;
    before.word.text += words[index].word.text;
    before.tokens += words[index].tokens;
    words.erase(words.begin() + index--);
  }
}

/// The first words after a pause soak that pause up.
void shorten_after_pause(std::span<Word> words, double median, double last_speech_end) {
  const double longest = 2 * median;
  Word& first = words[0];
  Word* second = words.size() > 1 ? &words[1] : nullptr;
  if (first.end - last_speech_end <= 2 * longest) return;
  if (duration(first) <= longest && (second == nullptr || second->end - first.start <= 2 * longest)) return;
  if (second != nullptr && duration(*second) > longest) {
    first.end = second->start = std::max(second->end / 2, second->end - longest);
  }
  first.start = std::max(0.0, first.end - longest);
}

/// A segment takes its words' ends, unless a word reaches well past the segment's own timestamp.
void reconcile_ends(Segment& segment, double median) {
  constexpr double kSlack = 0.5;
  Word& first = segment.words.front();
  if (first.start + kSlack < segment.start && segment.start < first.end) {
    first.start = std::max(0.0, std::min(first.end - median, segment.start));
  } else {
    segment.start = first.start;
  }
  Word& last = segment.words.back();
  if (last.start < segment.end && segment.end < last.end - kSlack) {
    last.end = std::max(last.start + median, segment.end);
  } else {
    segment.end = last.end;
  }
}

}  // namespace

void add_words(const Whisper& whisper, const TokenTiming& timing, const WordSetting& setting,
               std::span<Segment> segments) {
  const auto is_text = [&](int token) { return whisper.special.is_text(token); };
  std::vector<int> tokens;
  for (const Segment& segment : segments) std::ranges::copy_if(segment.tokens, std::back_inserter(tokens), is_text);
  std::vector<TokenRun> words = split_words(whisper, tokens, timing, setting.language);
  const double median = median_duration(words);
  if (timing.is_reference) shorten_at_sentence_ends(words, 2 * median);
  merge_punctuation(words);

  const auto on_clock = [&](double time) { return std::round((setting.window_start + time) * 100) / 100; };
  double last_speech_end = setting.last_speech_end;
  auto next = words.begin();
  for (Segment& segment : segments) {
    for (auto left = std::ranges::count_if(segment.tokens, is_text); left > 0 && next != words.end(); ++next) {
      segment.words.push_back(
          {next->word.text, on_clock(next->word.start), on_clock(next->word.end), next->word.probability});
      left -= next->tokens;
    }
    if (segment.words.empty() || !timing.is_reference) continue;
    shorten_after_pause(segment.words, median, last_speech_end);
    reconcile_ends(segment, median);
    last_speech_end = segment.end;
  }
}

}  // namespace hearth::speech
