#include "speech/chunk_outcome.h"

#include <algorithm>
#include <cmath>

#include "speech/frames.h"

namespace hearth::speech {

ChunkRequest request_for(const AudioChunk& chunk, double offset, WorkClass work_class) {
  return {.samples = chunk.samples,
          .first_frame = chunk.audio.start,
          .seek = std::llround(offset * kFramesPerSecond) + chunk.audio.start,
          .speech_end = static_cast<int>(chunk.speech.back().end - chunk.audio.start),
          .work_class = work_class};
}

std::optional<AudioChunk> remainder_of(const AudioChunk& chunk, const ChunkResult& result) {
  constexpr int kTightLead = 8;
  // How far speech reaches beyond the part that the detector is sure of. More than that may be noise taken for masked
  // speech.
  constexpr int kUnsureLead = 25;
  constexpr int kUnsureTrail = 40;
  constexpr int kStepsOfClearSpeech = 15;
  // The frames of speech that must follow a model's last segment: if it stopped in the middle of a segment, and if it
  // claimed to be done.
  constexpr int kMinUnfinished = 20;
  constexpr int kMinSkipped = 150;
  if (result.is_all_blanks && chunk.sure_steps >= kStepsOfClearSpeech) {
    const FrameRange tight{std::max(chunk.speech.front().start - kTightLead, chunk.sure.start - kUnsureLead),
                           std::min(chunk.audio.end, chunk.sure.end + kUnsureTrail)};
    if (tight.start > chunk.audio.start && tight.start < std::min(tight.end, chunk.speech.back().end)) {
      if (AudioChunk closer = chunk.part(tight); !closer.speech.empty()) return closer;
    }
  }
  if (result.stopped_at == 0 || chunk.audio.start + result.stopped_at >= chunk.speech.back().end) return std::nullopt;
  AudioChunk rest = chunk.part({chunk.audio.start + result.stopped_at, chunk.audio.end});
  if (rest.speech_frames() < (result.claims_done ? kMinSkipped : kMinUnfinished)) return std::nullopt;
  return rest;
}

bool is_noise(const Chunk& chunk, const ChunkResult& result) {
  constexpr int kMinSureSteps = 7;
  constexpr int kMaxNoiseFrames = 400;
  // Music passes the detector for longer, and gives "Music" or "Thank you": far fewer tokens than any speech has.
  constexpr int kMaxFramesPerToken = 100;
  constexpr int kMaxFramesPerSureStep = 20;
  if (result.verdict.match == Match::command) return false;
  const std::int64_t frames = chunk.speech_frames();
  if (frames <= kMaxNoiseFrames)
    return result.doubt > static_cast<float>(chunk.sure_steps) && chunk.sure_steps < kMinSureSteps;
  return frames > kMaxFramesPerToken * std::ssize(result.tokens) && frames > kMaxFramesPerSureStep * chunk.sure_steps;
}

}  // namespace hearth::speech
