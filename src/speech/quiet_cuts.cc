#include "speech/quiet_cuts.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "speech/frames.h"
#include "speech/option_check.h"
#include "speech/transcript_builder.h"

namespace hearth::speech {

int quietest_frame(std::span<const float> samples) {
  // 0.3 s in all, which is longer than the closure of a consonant.
  constexpr int kReach = 15;
  const int frames = static_cast<int>(samples.size() / kSamplesPerFrame);
  return std::ranges::min(std::views::iota(frames * 2 / 3, frames - kReach), {}, [&](int frame) {
    const auto around = samples.subspan((frame - kReach) * kSamplesPerFrame, 2 * kReach * kSamplesPerFrame);
    return std::transform_reduce(around.begin(), around.end(), around.begin(), 0.F);
  });
}

Transcript transcribe_in_quiet_cuts(ChunkRecognizer& recognizer, media::AudioSource& audio,
                                    const TranscribeOptions& options, WorkClass work_class) {
  const std::string_view language = chosen_language(options, recognizer.traits());
  TranscriptBuilder builder(options, language);
  // One frame more than a chunk holds tells whether a cut is needed.
  std::vector<float> buffer(std::size_t{kMaxChunkFrames + 1} * kSamplesPerFrame);
  std::size_t held = 0;
  for (std::int64_t first_frame = 0;;) {
    if (options.on_progress) options.on_progress({seconds_of(first_frame), audio.expected_seconds()});
    held += audio.read(std::span(buffer).subspan(held));
    const bool is_last = held < buffer.size();
    if (!is_last) work_class = WorkClass::batch;
    const std::size_t count = is_last ? held : std::size_t{kSamplesPerFrame} * quietest_frame(buffer);
    const std::int64_t end_frame = first_frame + static_cast<int>(count / kSamplesPerFrame);
    if (end_frame > first_frame && !options.detect_language_only) {
      std::unique_ptr<PendingChunk> pending;
      {
        const Arbiter::HostWork permission(cpu_arbiter(), work_class);
        pending = recognizer.start({.samples = std::span(buffer).first(count),
                                    .first_frame = first_frame,
                                    .seek = builder.seek_of(first_frame),
                                    .speech_end = static_cast<int>(end_frame - first_frame),
                                    .language = language,
                                    .work_class = work_class,
                                    .steering = builder.steering()},
                                   options);
      }
      builder.add(pending->get(builder.end(), options.should_cancel), {first_frame, end_frame});
    }
    if (is_last)
      return std::move(builder).finish(seconds_of(first_frame) + static_cast<double>(held) / media::kSampleRate);
    std::shift_left(buffer.begin(), buffer.end(), static_cast<std::ptrdiff_t>(count));
    held -= count;
    first_frame = end_frame;
  }
}

}  // namespace hearth::speech
