#include "speech/recording/passage_languages.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "speech/languages.h"

namespace hearth::speech {
namespace {

constexpr int kWatchfulChunks = 4;

/// Only the second likeliest language counts as doubt: an accent spreads a little probability over many languages,
/// while a second language takes it all. A model can be 99% sure of the first of two languages in a chunk, so its doubt
/// counts for more where a long pause suggests another speaker.
float doubt_of_language(const HeardChunk& heard) {
  constexpr int kLongPause = 90;
  constexpr float kWeightWithPause = 6;
  const auto pause = std::ranges::adjacent_find(
      heard.chunk.speech, [](FrameRange a, FrameRange b) { return b.start - a.end >= kLongPause; });
  std::array likeliest = {-HUGE_VALF, -HUGE_VALF};
  std::ranges::partial_sort_copy(heard.results[0].language_logprobs, likeliest, std::ranges::greater());
  return std::exp(likeliest[1]) * (pause != heard.chunk.speech.end() ? kWeightWithPause : 1);
}

/// Appends the evidence of the chunks that follow speech which ended at `speech_end`.
void add_later_evidence(const std::deque<HeardChunk>& later, std::int64_t speech_end,
                        std::vector<LanguageEvidence>& evidence) {
  for (const HeardChunk& heard : later) {
    const Chunk& chunk = heard.chunk;
    evidence.push_back(
        {heard.results[0].language_logprobs, chunk.speech_frames(), chunk.speech.front().start - speech_end});
    speech_end = chunk.speech.back().end;
  }
}

}  // namespace

std::vector<HeardChunk> PassageLanguages::settle(HeardChunk heard, const std::deque<HeardChunk>& later) {
  const AudioChunk& chunk = heard.chunk;
  std::vector<HeardChunk> passages;
  if (heard.results[0].language_logprobs.empty()) {
    passages.push_back(std::move(heard));
    return passages;
  }

  std::vector<AudioChunk> phrases = {chunk};
  std::vector<LanguageEvidence> evidence = {
      {heard.results[0].language_logprobs, chunk.speech_frames(), chunk.speech.front().start - last_speech_end_}};
  add_later_evidence(later, chunk.speech.back().end, evidence);
  std::vector<std::string_view> decided = tracker_.decide(evidence);
  if (may_be_mixed(heard, decided[0], decided[std::min<std::size_t>(1, later.size())])) phrases = chunk.phrases(0);
  if (phrases.size() > 1) {
    evidence = probe(phrases);
    add_later_evidence(later, chunk.speech.back().end, evidence);
    decided = tracker_.decide(evidence);
    heard.discarded_windows += static_cast<int>(phrases.size());
  }
  last_speech_end_ = chunk.speech.back().end;
  watchful_chunks_ = std::max(0, watchful_chunks_ - 1);

  for (std::size_t first = 0, end = 0; first < phrases.size(); first = end) {
    while (end < phrases.size() && decided[end] == decided[first]) ++end;
    AudioChunk passage = chunk.part({phrases[first].audio.start, phrases[end - 1].audio.end});
    if (!tracker_.current().empty() && tracker_.current() != decided[first]) watchful_chunks_ = kWatchfulChunks;
    tracker_.settle(decided[first], passage.speech_frames());
    if (passage.audio == chunk.audio && decided[first] == heard.language()) {
      if (phrases.size() > 1 && watchful_chunks_ == 0) max_doubt_ = std::max(max_doubt_, 2 * doubt_of_language(heard));
      passages.push_back(std::move(heard));
      return passages;
    }
    passages.push_back(hear_again(std::move(passage), decided[first], std::span(evidence).subspan(first, end - first)));
  }
  passages[0].discarded_windows = heard.discarded_windows + static_cast<int>(heard.results.size());
  return passages;
}

bool PassageLanguages::may_be_mixed(const HeardChunk& heard, std::string_view language, std::string_view next) const {
  const bool follows_another = !tracker_.current().empty() && tracker_.current() != language;
  return heard.chunk.speech_frames() >= LanguageTracker::kEnoughFrames &&
         (watchful_chunks_ > 0 || follows_another || next != language || doubt_of_language(heard) > max_doubt_);
}

std::vector<LanguageEvidence> PassageLanguages::probe(std::span<const AudioChunk> phrases) const {
  std::vector<LanguageEvidence> evidence;
  std::int64_t speech_end = last_speech_end_;
  for (const AudioChunk& phrase : phrases) {
    HeardChunk heard = hearer_.hear(phrase, {.language_bias = unbiased_, .wants_only_language = true});
    evidence.push_back({std::move(heard.results[0].language_logprobs), phrase.speech_frames(),
                        phrase.speech.front().start - speech_end});
    speech_end = phrase.speech.back().end;
  }
  return evidence;
}

HeardChunk PassageLanguages::hear_again(AudioChunk chunk, std::string_view language,
                                        std::span<const LanguageEvidence> evidence) const {
  const LanguageEvidence& longest = *std::ranges::max_element(evidence, {}, &LanguageEvidence::speech_frames);
  HeardChunk heard = hearer_.hear(std::move(chunk), {.language = language});
  for (ChunkResult& result : heard.results)
    result.language_probability = std::exp(longest.logprobs.at(find_language(language).value_or(0)));
  return heard;
}

}  // namespace hearth::speech
