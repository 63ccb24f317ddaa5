#include "speech/whisper/recognizer.h"

#include <algorithm>
#include <cmath>

#include "media/levels.h"
#include "media/log_mel.h"
#include "speech/languages.h"
#include "speech/option_check.h"
#include "speech/whisper/prompt_history.h"
#include "speech/whisper/sequential.h"
#include "speech/whisper/traits.h"
#include "speech/whisper/window_text.h"

namespace hearth::speech {
namespace {

static_assert(media::kHopLength == kSamplesPerFrame && kMaxChunkFrames <= kWindowFrames);

ChunkPolicy whisper_policy(const graph::Program& program) {
  const std::size_t windows = WhisperWorker::windows_held(WorkClass::batch, program.threads());
  return {.max_in_flight = windows, .drafts = true};
}

/// The voice detector puts the end of speech this many frames later than Whisper's timestamps do.
constexpr int kDetectorLag = 12;

std::vector<int> ids_of(std::span<const TimedToken> tokens) {
  std::vector<int> ids(tokens.size());
  std::ranges::transform(tokens, ids.begin(), &TimedToken::id);
  return ids;
}

}  // namespace

WhisperRecognizer::WhisperRecognizer(Whisper whisper, Arbiter& arbiter, const graph::Program& vad)
    : ChunkRecognizer(whisper_traits(whisper.config, whisper.has_aligner), whisper_policy(*whisper.program), vad),
      whisper_(std::move(whisper)),
      scheduler_(arbiter, whisper_) {}

std::unique_ptr<PendingChunk> WhisperRecognizer::start(const ChunkRequest& request, const TranscribeOptions& options) {
  Window window{.features = std::vector<float>(request.samples.size() / kSamplesPerFrame * whisper_.config.mel_bands),
                .prompt = PromptHistory(whisper_, options).prompt(),
                .language = find_language(request.language),
                .seed = options.seed + request.first_frame,
                .prefix = ids_of(request.settled),
                .speech_end = std::max(1, request.speech_end - kDetectorLag),
                .steering = request.steering,
                .is_live = request.work_class == WorkClass::live,
                .language_bias = request.language_bias};
  std::ranges::transform(request.settled, std::back_inserter(window.prefix_logprobs), &TimedToken::logprob);
  // Speech starts with the chunk, so asking the model when it starts would waste a step.
  if (window.prefix.empty() && options.segment_timestamps) window.prefix = {whisper_.special.first_timestamp};
  media::log_mel(request.samples, whisper_.config.mel_bands, window.features);
  return pending_chunk(
      scheduler_.submit({WindowJob(whisper_, std::move(window), options)}, request.work_class),
      [this, seek = request.seek, translated = options.translate,
       levels = media::levels_of(request.samples.first(options.word_timestamps ? request.samples.size() : 0))](
          const WindowResult& result, double previous_end) {
        return window_text(whisper_, result, seek, previous_end, translated, levels);
      });
}

SettledText WhisperRecognizer::settle(std::span<const TimedToken> earlier, std::span<const TimedToken> later) const {
  auto count = std::ranges::mismatch(earlier, later, {}, &TimedToken::id, &TimedToken::id).in2 - later.begin();
  // Text without spaces has no better place to stop than between characters.
  const bool spaced = whisper_.text_of(ids_of(later)).find(' ', 1) != std::string::npos;
  for (; count > 0; --count) {
    // A timestamp is never settled last: it may mark no more than where the audio then ended.
    if (count == std::ssize(later) || !whisper_.special.is_text(later[count - 1].id)) continue;
    const std::string_view next = whisper_.tokenizer.bytes(later[count].id);
    if (next.starts_with(' ') || (!spaced && !next.empty() && (next[0] & 0xC0) == 0xC0)) break;
  }
  return {{later.begin(), later.begin() + count}, whisper_.text_of(ids_of(later.first(count)))};
}

PromptUse WhisperRecognizer::prompt_use(const TranscribeOptions& options) const {
  const int tokens = static_cast<int>(PromptHistory(whisper_, options).prompt().size());
  return {tokens, tokens == kMaxPromptTokens};
}

void WhisperRecognizer::warm_up() {
  Window second{.features = std::vector<float>(kFramesPerSecond * whisper_.config.mel_bands), .language = 0};
  // These thresholds accept any text, so that nothing is decoded twice.
  const TranscribeOptions once{.compression_ratio_threshold = HUGE_VALF, .logprob_threshold = -HUGE_VALF};
  scheduler_.submit({WindowJob(whisper_, std::move(second), once)}, WorkClass::live).get({});
}

Transcript WhisperRecognizer::transcribe_without_vad(media::AudioSource& audio, const TranscribeOptions& options,
                                                     WorkClass work_class) {
  return transcribe_in_sequence(whisper_, scheduler_, audio, options, candidate_languages(options, traits()),
                                work_class);
}

}  // namespace hearth::speech
