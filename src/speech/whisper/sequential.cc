#include "speech/whisper/sequential.h"

#include <cmath>

#include "media/levels.h"
#include "media/log_mel.h"
#include "speech/language_tracker.h"
#include "speech/languages.h"
#include "speech/transcript_builder.h"
#include "speech/whisper/prompt_history.h"
#include "speech/whisper/window_text.h"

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

}  // namespace

Transcript transcribe_in_sequence(const Whisper& whisper, WhisperScheduler& scheduler, media::AudioSource& audio,
                                  const TranscribeOptions& options, std::span<const std::string_view> candidates,
                                  WorkClass work_class) {
  TranscriptBuilder builder(options, candidates.size() == 1 ? candidates[0] : "");
  PromptHistory history(whisper, options);
  const int bands = whisper.config.mel_bands;
  media::MeteredAudio metered(audio);
  media::LogMelStream mel(metered, bands);

  for (std::int64_t first_frame = 0; !options.detect_language_only || builder.language().empty();) {
    if (options.on_progress)
      options.on_progress({std::min(seconds_of(first_frame), mel.seconds_read()), audio.expected_seconds()});
    Window window{std::vector<float>(static_cast<std::size_t>(kWindowFrames) * bands), history.prompt(),
                  find_language(builder.language()), options.seed + first_frame};
    window.steering = builder.steering();
    window.language_bias = LanguageTracker(candidates).bias(0);
    const int frames = mel.window(first_frame, kWindowFrames, window.features);
    if (frames == 0) break;
    window.features.resize(static_cast<std::size_t>(frames) * bands);
    if (mel.seconds_read() >= seconds_of(kMaxChunkFrames)) work_class = WorkClass::batch;
    const WindowResult result =
        scheduler.submit({WindowJob(whisper, std::move(window), options)}, work_class).get(options.should_cancel);
    const auto added = builder.add(window_text(whisper, result, builder.seek_of(first_frame), builder.end(),
                                               options.translate, metered.levels().subspan(first_frame, frames)),
                                   {first_frame, first_frame + frames});
    if (!result.segmentation.pieces.empty()) history.add(added, result.temperature);
    first_frame = next_window_start(result, added, first_frame, options.offset);
  }
  return std::move(builder).finish(mel.seconds_read());
}

}  // namespace hearth::speech
