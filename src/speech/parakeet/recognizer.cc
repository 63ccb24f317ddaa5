#include "speech/parakeet/recognizer.h"

#include <algorithm>

#include "media/parakeet_features.h"
#include "speech/frames.h"
#include "speech/parakeet/language_guess.h"
#include "speech/parakeet/segments.h"

namespace hearth::speech {
namespace {

/// A search step reads 9 MB of weights, which eight chunks then share. A chunk in flight holds only 3 MB.
constexpr ChunkPolicy kParakeetPolicy{.max_in_flight = 8, .drafts = true};

/// No file of the checkpoint lists its languages, but only the multilingual models can write Cyrillic and Greek.
bool writes_several_scripts(std::span<const std::string> pieces) {
  const BannedTokens foreign = tokens_of_other_scripts(pieces, "en");
  return std::ranges::count(foreign, true) > 0;
}

ChunkResult clip_text(const Parakeet& parakeet, std::vector<TimedToken> tokens, const ClipSegmentOptions& clip,
                      std::string_view language) {
  ChunkResult result{.segments = parakeet_segments(tokens, parakeet.pieces, clip), .language = language};
  result.tokens = std::move(tokens);
  if (!language.empty()) return result;
  std::string text;
  for (const Segment& segment : result.segments) text += segment.text;
  if (const std::optional<LanguageGuess> guess = guess_language(text)) {
    result.language = guess->code;
    result.language_probability = guess->probability;
  }
  return result;
}

}  // namespace

RecognizerTraits parakeet_traits(bool multilingual) {
  RecognizerTraits traits{.family = "Parakeet",
                          .maker = "NVIDIA",
                          .url = "https://huggingface.co/nvidia/parakeet-tdt-0.6b-v3",
                          .languages = {"en"},
                          .times_words = true};
  if (multilingual) traits.languages.assign(parakeet_v3_languages().begin(), parakeet_v3_languages().end());
  return traits;
}

ParakeetRecognizer::ParakeetRecognizer(Parakeet parakeet, Arbiter& arbiter, const graph::Program& vad)
    : ChunkRecognizer(parakeet_traits(writes_several_scripts(parakeet.pieces)), kParakeetPolicy, vad),
      parakeet_(std::move(parakeet)),
      scheduler_(arbiter, parakeet_) {
  for (const std::string_view language : traits().languages) {
    if (const Script script = script_of_language(language); !foreign_tokens_.contains(script))
      foreign_tokens_[script] = tokens_of_other_scripts(parakeet_.pieces, language);
  }
}

std::unique_ptr<PendingChunk> ParakeetRecognizer::start(const ChunkRequest& request, const TranscribeOptions& options) {
  ParakeetWorker::Job job{.features = media::parakeet_features(request.samples, parakeet_.config.mel_bands),
                          .settled = {request.settled.begin(), request.settled.end()}};
  if (!request.language.empty()) job.banned = foreign_tokens_.at(script_of_language(request.language));
  const ClipSegmentOptions clip{.start = seconds_of(request.seek),
                                .duration = seconds_of(std::ssize(request.samples) / kSamplesPerFrame),
                                .word_timestamps = options.word_timestamps,
                                .segment_timestamps = options.segment_timestamps};
  return pending_chunk(
      scheduler_.submit(std::move(job), request.work_class),
      [this, clip, language = request.language](std::vector<TimedToken> tokens, double /*previous_end*/) {
        return clip_text(parakeet_, std::move(tokens), clip, language);
      });
}

SettledText ParakeetRecognizer::settle(std::span<const TimedToken> earlier, std::span<const TimedToken> later) const {
  auto count = std::ranges::mismatch(earlier, later, {}, &TimedToken::id, &TimedToken::id).in2 - later.begin();
  // A word is whole once the next one has begun.
  while (count > 0 && (count == std::ssize(later) || !parakeet_.pieces[later[count].id].starts_with(' '))) --count;
  const std::vector<Segment> text =
      parakeet_segments(later.first(count), parakeet_.pieces, {.segment_timestamps = false});
  return {{later.begin(), later.begin() + count}, text.empty() ? "" : text.front().text};
}

void ParakeetRecognizer::warm_up() {
  const std::vector<float> second(media::kSampleRate);
  start({.samples = second, .work_class = WorkClass::live}, {})->get(0, {});
}

}  // namespace hearth::speech
