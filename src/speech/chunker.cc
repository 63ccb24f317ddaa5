#include "speech/chunker.h"

#include <algorithm>

#include "speech/frames.h"
#include "speech/voice_detector.h"

namespace hearth::speech {
namespace {

// Speech is a run of steps above kPossible that has enough above kLikely. Within a chunk one is enough, as a word
// that is missed costs more than a cough that is kept.
constexpr float kSure = 0.9F;
constexpr float kLikely = 0.5F;
constexpr float kPossible = 0.25F;
constexpr int kLikelyStepsToOpen = 3;
/// How far back a run may reach once it proves to be speech.
constexpr int kLongestDoubt = 100;

// Frames of silence kept around speech. The second is also how long a live stream waits before it starts work.
constexpr int kLead = 40;
constexpr int kTrail = 22;
// For reaching back.
constexpr float kFaint = 0.15F;
constexpr int kMaxFaintGap = 50;
constexpr int kMaxLead = 150;

// Until a chunk is kPatientLength frames long, only the closing pause ends it. The pause that it takes then falls from
// kSentencePause to a single step at kDesperateLength.
constexpr int kPatientLength = 1600;
constexpr int kSentencePause = 50;
constexpr int kDesperateLength = 2800;
constexpr int kLongestChunk = kMaxChunkFrames - 10;

}  // namespace

std::int64_t Chunker::now() const { return steps_ * kVoiceStep / kSamplesPerFrame; }

std::int64_t Chunker::start_for_speech_at(std::int64_t frame) const {
  const std::int64_t first = reaches_back_ ? std::min(frame, faint_.start) : frame;
  return std::max({last_chunk_end_, first - kLead, frame - kMaxLead});
}

std::int64_t Chunker::first_needed_frame() const {
  return start_for_speech_at(speech_.empty() ? run_start_ : speech_.front().start);
}

std::int64_t Chunker::pause_needed() const {
  const std::int64_t length = now() - first_needed_frame();
  if (length >= kLongestChunk) return 0;
  if (length < kPatientLength) return closing_pause_;
  return std::max<std::int64_t>(1, kSentencePause * (kDesperateLength - length) / (kDesperateLength - kPatientLength));
}

std::optional<Chunk> Chunker::push(float probability) {
  ++steps_;
  if (speech_.empty() && now() - faint_.end > kMaxFaintGap) faint_.start = now();
  if (speech_.empty() && probability >= kFaint) faint_.end = now();
  if (probability >= kLikely) likely_steps_ = std::min(likely_steps_ + 1, kLikelyStepsToOpen);
  if (probability >= kSure) sure_ = {sure_steps_++ == 0 ? now() : sure_.start, now()};
  if (probability < kPossible) {
    if (speech_.empty()) sure_steps_ = 0;
    run_start_ = now();
    likely_steps_ = 0;
  } else if (likely_steps_ < (speech_.empty() ? kLikelyStepsToOpen : 1)) {
    run_start_ = std::max(run_start_, now() - kLongestDoubt);
  } else if (!speech_.empty() && speech_.back().start == run_start_) {
    speech_.back().end = now();
  } else {
    speech_.push_back({run_start_, now()});
  }

  // What may be the start of a word does not count as a pause.
  if (speech_.empty() || std::max<std::int64_t>(0, run_start_ - speech_.back().end) < pause_needed())
    return std::nullopt;
  return close();
}

std::optional<Chunk> Chunker::close() {
  std::optional<Chunk> closed = open_chunk();
  if (!closed) return closed;
  last_chunk_end_ = closed->audio.end;
  run_start_ = std::max(run_start_, last_chunk_end_);
  speech_.clear();
  sure_steps_ = 0;
  return closed;
}

std::optional<Chunk> Chunker::open_chunk() const {
  if (speech_.empty()) return std::nullopt;
  return Chunk{{first_needed_frame(), std::min(now(), speech_.back().end + kTrail)}, speech_, sure_steps_, sure_};
}

bool Chunker::is_paused() const { return !speech_.empty() && now() >= speech_.back().end + kTrail; }

}  // namespace hearth::speech
