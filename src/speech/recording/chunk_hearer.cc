#include "speech/recording/chunk_hearer.h"

#include "speech/chunk_outcome.h"

namespace hearth::speech {
namespace {

bool is_repetitive(const ChunkResult& result, std::string_view repeated) {
  // "Yes." and "Thank you." come twice in any conversation, and are heard right.
  constexpr std::size_t kMinSymbols = 12;
  const auto folded = [](std::string_view text) { return commands::codes_of(commands::fold(text)); };
  std::u32string earlier = folded(repeated);
  for (const Segment& segment : result.segments) {
    const std::u32string text = folded(segment.text);
    if (text.size() >= kMinSymbols && earlier.ends_with(text)) return true;
    earlier = text;
  }
  return result.repeats;
}

}  // namespace

std::vector<Segment*> HeardChunk::segments() {
  std::vector<Segment*> all;
  for (ChunkResult& result : results) {
    for (Segment& segment : result.segments) {
      if (segment.start != segment.end && segment.text.find_first_not_of(' ') != std::string::npos)
        all.push_back(&segment);
    }
  }
  return all;
}

std::string HeardChunk::text() const {
  std::string all;
  for (const ChunkResult& result : results) {
    for (const Segment& segment : result.segments) all += segment.text;
  }
  return all;
}

ChunkHearer::Started ChunkHearer::start(AudioChunk chunk, Hint hint) const {
  TranscribeOptions options = options_;
  options.detect_language_only |= hint.wants_only_language;
  if (!hint.prompt.empty()) options.prompt = hint.prompt;
  options.names.insert(options.names.end(), hint.names.begin(), hint.names.end());
  ChunkRequest request = request_for(chunk, options_.offset, work_class_);
  request.language = hint.language;
  request.language_bias = hint.language_bias;
  request.steering = hint.names.empty() ? steering_ : Steering(options);
  const Arbiter::HostWork permission(cpu_arbiter(), work_class_);
  auto pending = recognizer_.start(request, options);
  return {std::move(chunk), std::move(hint), std::move(pending)};
}

HeardChunk ChunkHearer::finish(Started started, std::string_view repeated) const {
  constexpr int kMinPhraseFrames = 60;
  HeardChunk heard{started.chunk};
  ChunkResult result = started.pending->get(0, options_.should_cancel);
  // A model loses its place in speech that repeats itself, and hears each time right if it hears it alone.
  heard.is_repetitive = is_repetitive(result, repeated);
  std::vector<AudioChunk> phrases =
      heard.is_repetitive ? heard.chunk.phrases(kMinPhraseFrames) : std::vector<AudioChunk>();
  if (phrases.size() < 2) {
    hear_remainders(std::move(started), std::move(result), heard);
    return heard;
  }
  if (!result.language_logprobs.empty()) started.hint.language = result.language;
  // Its findings about the language stand for the whole chunk.
  result.segments.clear();
  heard.results.push_back(std::move(result));
  for (AudioChunk& phrase : phrases) {
    Started part = start(std::move(phrase), started.hint);
    ChunkResult first = part.pending->get(0, options_.should_cancel);
    hear_remainders(std::move(part), std::move(first), heard);
  }
  return heard;
}

void ChunkHearer::hear_remainders(Started started, ChunkResult result, HeardChunk& heard) const {
  while (true) {
    if (!result.segments.empty() && is_noise(started.chunk, result)) result = {.redone = result.redone};
    std::optional<AudioChunk> rest = remainder_of(started.chunk, result);
    // A few last words keep the language of those before them.
    if (!result.language_logprobs.empty()) started.hint.language = result.language;
    heard.results.push_back(std::move(result));
    if (!rest) return;
    started = start(std::move(*rest), std::move(started.hint));
    result = started.pending->get(0, options_.should_cancel);
  }
}

}  // namespace hearth::speech
