#include "speech/transcribe.h"

#include <cmath>

#include "media/audio_excerpt.h"
#include "media/log_mel.h"
#include "speech/option_check.h"
#include "speech/prompt_history.h"
#include "speech/speech_stream.h"
#include "speech/transcript_builder.h"

namespace hearth::speech {
namespace {

std::int64_t next_window_start(const WindowResult& result, std::span<const Segment> added, std::int64_t first_frame,
                               double offset) {
  // A word's end is more exact than a timestamp token.
  if (!result.segmentation.closed && !added.empty() && !added.back().words.empty()) {
    const std::int64_t last_word_end = std::llround((added.back().end - offset) * kFramesPerSecond);
    if (last_word_end > first_frame) return last_word_end;
  }
  return first_frame + result.segmentation.frames_done;
}

Transcript transcribe_in_sequence(Scheduler& scheduler, media::AudioSource& audio, const TranscribeOptions& options) {
  const Whisper& whisper = scheduler.whisper();
  TranscriptBuilder builder(whisper, options, chosen_language(options, whisper.special));
  PromptHistory history(whisper, options);
  const int bands = whisper.config.mel_bands;
  media::LogMelStream mel(audio, bands);

  for (std::int64_t first_frame = 0; !(options.detect_language_only && builder.language());) {
    if (options.on_progress)
      options.on_progress({std::min(seconds_of(first_frame), mel.seconds_read()), audio.expected_seconds()});
    Window window{std::vector<float>(static_cast<std::size_t>(kWindowFrames) * bands), history.prompt(),
                  builder.language(), options.seed + first_frame};
    const int frames = mel.window(first_frame, kWindowFrames, window.features);
    if (frames == 0) break;
    window.features.resize(static_cast<std::size_t>(frames) * bands);
    const bool is_clip = mel.seconds_read() < seconds_of(kWindowFrames);
    const auto priority = is_clip ? Scheduler::Priority::urgent : Scheduler::Priority::bulk;
    const WindowResult result = scheduler.submit(std::move(window), options, priority).get(options.should_cancel);
    const auto added = builder.add(result, first_frame, frames);
    if (!result.segmentation.pieces.empty()) history.add(added, result.temperature);
    first_frame = next_window_start(result, added, first_frame, options.offset);
  }
  return std::move(builder).finish(mel.seconds_read());
}

Transcript transcribe_speech(Scheduler& scheduler, const graph::Program& vad, media::AudioSource& audio,
                             const TranscribeOptions& options) {
  constexpr std::size_t kWindowSamples = std::size_t{kWindowFrames} * media::kHopLength;
  const auto samples = std::make_unique_for_overwrite<float[]>(kWindowSamples);
  std::size_t count = audio.read({samples.get(), kWindowSamples});
  const auto priority = count < kWindowSamples ? Scheduler::Priority::urgent : Scheduler::Priority::bulk;
  SpeechStream stream(scheduler, vad, options, priority, std::nullopt);
  for (; count > 0 && !stream.is_satisfied(); count = audio.read({samples.get(), kWindowSamples})) {
    if (options.on_progress) options.on_progress({stream.seconds_done(), audio.expected_seconds()});
    stream.push({samples.get(), count});
  }
  return stream.finish();
}

}  // namespace

Transcript transcribe(Scheduler& scheduler, const graph::Program& vad, media::AudioSource& audio,
                      const TranscribeOptions& options) {
  check_options(options, scheduler.whisper().special, scheduler.whisper().has_aligner);
  media::AudioExcerpt excerpt(audio, options.offset, options.duration);
  Transcript transcript = options.windowing == Windowing::speech ? transcribe_speech(scheduler, vad, excerpt, options)
                                                                 : transcribe_in_sequence(scheduler, excerpt, options);
  if (options.on_progress) options.on_progress({transcript.duration, transcript.duration});
  return transcript;
}

}  // namespace hearth::speech
