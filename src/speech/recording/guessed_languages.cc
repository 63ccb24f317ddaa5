#include "speech/recording/guessed_languages.h"

#include <algorithm>
#include <set>

#include "speech/frames.h"

namespace hearth::speech {

std::vector<HeardChunk> GuessedLanguages::settle(HeardChunk heard, const std::deque<HeardChunk>& later) {
  constexpr int kChunksToWatch = 4;
  // Fewer words than this holds tell no language.
  constexpr int kMinPhraseFrames = 120;
  std::set<std::string_view> nearby = {last_language_, heard.language(), later.empty() ? "" : later.front().language()};
  for (const Segment* segment : heard.segments()) nearby.insert(segment->language);
  nearby.erase("");
  std::vector<AudioChunk> phrases = heard.chunk.phrases(kMinPhraseFrames);
  const bool skips = phrases.size() > 1 && skips_a_phrase(heard, phrases);
  const bool is_suspect = phrases.size() > 1 && (skips || nearby.size() > 1 || watchful_chunks_ > 0);
  watchful_chunks_ = std::max(0, watchful_chunks_ - 1);

  std::vector<HeardChunk> passages;
  if (is_suspect) passages = hear_in_runs(heard.chunk, std::move(phrases));
  const auto is_one_language = std::ranges::all_of(
      passages, [&](const HeardChunk& each) { return each.language().empty() || each.language() == heard.language(); });
  if (!skips && is_one_language) {
    heard.discarded_windows += static_cast<int>(passages.size());
    passages.clear();
    passages.push_back(std::move(heard));
  } else {
    passages[0].discarded_windows += static_cast<int>(heard.results.size());
  }
  for (const HeardChunk& passage : passages) {
    if (passage.language().empty()) continue;
    if (!last_language_.empty() && passage.language() != last_language_) watchful_chunks_ = kChunksToWatch;
    last_language_ = passage.language();
  }
  return passages;
}

bool GuessedLanguages::skips_a_phrase(HeardChunk& heard, std::span<const AudioChunk> phrases) const {
  const std::vector<Segment*> segments = heard.segments();
  // A chunk without any text was noise.
  return !segments.empty() && std::ranges::any_of(phrases, [&](const AudioChunk& phrase) {
    const double start = offset_ + seconds_of(phrase.speech.front().start);
    const double end = offset_ + seconds_of(phrase.speech.back().end);
    double covered = 0;
    for (const Segment* segment : segments)
      covered += std::max(0.0, std::min(end, segment->end) - std::max(start, segment->start));
    return covered < seconds_of(phrase.speech_frames()) / 3;
  });
}

/// A phrase that tells no language stays with the one before it. If all make one run, they stay apart: the model has
/// heard that run already.
std::vector<HeardChunk> GuessedLanguages::hear_in_runs(const AudioChunk& chunk, std::vector<AudioChunk> phrases) const {
  std::vector<HeardChunk> alone;
  alone.reserve(phrases.size());
  for (AudioChunk& phrase : phrases) alone.push_back(hearer_.hear(std::move(phrase), {}));
  std::vector<HeardChunk> runs;
  for (std::size_t first = 0, end = 0; first < alone.size(); first = end) {
    std::string_view language;
    for (; end < alone.size(); ++end) {
      const std::string_view next = alone[end].language();
      if (!language.empty() && !next.empty() && next != language) break;
      if (language.empty()) language = next;
    }
    if (end - first == alone.size()) return alone;
    if (end - first == 1) {
      runs.push_back(std::move(alone[first]));
    } else {
      runs.push_back(hearer_.hear(chunk.part({alone[first].chunk.audio.start, alone[end - 1].chunk.audio.end}), {}));
      runs.back().discarded_windows += static_cast<int>(end - first);
    }
  }
  return runs;
}

}  // namespace hearth::speech
