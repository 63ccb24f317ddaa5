#include "speech/speech_cutter.h"

#include <algorithm>

#include "speech/frames.h"

namespace hearth::speech {
namespace {

/// `samples` start at `first_frame`.
std::vector<float> samples_within(std::span<const float> samples, std::int64_t first_frame, FrameRange range) {
  return {samples.begin() + (range.start - first_frame) * kSamplesPerFrame,
          samples.begin() + (range.end - first_frame) * kSamplesPerFrame};
}

}  // namespace

AudioChunk AudioChunk::part(FrameRange range) const {
  AudioChunk result{{.audio = range, .sure_steps = sure_steps, .sure = sure},
                    samples_within(samples, audio.start, range)};
  for (const auto [start, end] : speech) {
    if (end > range.start && start < range.end)
      result.speech.push_back({std::max(start, range.start), std::min(end, range.end)});
  }
  return result;
}

std::vector<AudioChunk> AudioChunk::phrases(int min_speech) const {
  constexpr int kMinPause = 25;
  std::vector<AudioChunk> parts;
  std::int64_t start = audio.start;
  std::int64_t spoken = 0;
  std::int64_t left = speech_frames();
  for (std::size_t index = 1; index < speech.size(); ++index) {
    spoken += speech[index - 1].end - speech[index - 1].start;
    const std::int64_t pause = speech[index].start - speech[index - 1].end;
    if (pause < kMinPause || std::min(spoken, left - spoken) < min_speech) continue;
    parts.push_back(part({start, speech[index].start - pause / 2}));
    start = parts.back().audio.end;
    left -= std::exchange(spoken, 0);
  }
  parts.push_back(part({start, audio.end}));
  return parts;
}

SpeechCutter::SpeechCutter(const graph::Program& vad, Chunker chunker, WorkClass work_class, bool looks_ahead)
    : work_class_(work_class), detector_(vad), chunker_(std::move(chunker)) {
  if (looks_ahead) masked_.emplace();
}

std::vector<AudioChunk> SpeechCutter::push(std::span<const float> samples) {
  const std::int64_t needed = std::max(first_frame_, chunker_.first_needed_frame());
  samples_.erase(samples_.begin(), samples_.begin() + (needed - first_frame_) * kSamplesPerFrame);
  first_frame_ = needed;
  samples_.insert(samples_.end(), samples.begin(), samples.end());
  const std::vector<float> probabilities = detect_speech(samples);
  return cut(masked_ ? masked_->push(samples, probabilities) : probabilities);
}

std::vector<AudioChunk> SpeechCutter::flush() {
  std::vector<AudioChunk> chunks = cut(masked_ ? masked_->finish() : std::vector<float>());
  const bool is_paused = chunker_.is_paused();
  if (std::optional<Chunk> chunk = chunker_.close()) {
    // The detector has not judged the last few samples.
    if (!is_paused) chunk->audio.end = first_frame_ + std::ssize(samples_) / kSamplesPerFrame;
    chunks.push_back(with_samples(std::move(*chunk)));
  }
  return chunks;
}

AudioChunk SpeechCutter::with_samples(Chunk chunk) const {
  std::vector<float> samples = samples_within(samples_, first_frame_, chunk.audio);
  return {std::move(chunk), std::move(samples)};
}

double SpeechCutter::seconds_passed() const {
  return seconds_of(std::max(first_frame_, chunker_.first_needed_frame()));
}

double SpeechCutter::seconds_received() const {
  return seconds_of(first_frame_) + static_cast<double>(samples_.size()) / media::kSampleRate;
}

/// Works in pieces, so that live work elsewhere gets the cores within a few milliseconds.
std::vector<float> SpeechCutter::detect_speech(std::span<const float> samples) {
  constexpr std::size_t kPiece = kVoiceStepsPerRun * kVoiceStep;
  std::vector<float> probabilities;
  for (std::size_t first = 0; first < samples.size(); first += kPiece) {
    const Arbiter::HostWork permission(cpu_arbiter(), work_class_);
    std::ranges::copy(detector_.push(samples.subspan(first, std::min(kPiece, samples.size() - first))),
                      std::back_inserter(probabilities));
  }
  return probabilities;
}

std::vector<AudioChunk> SpeechCutter::cut(std::span<const float> probabilities) {
  std::vector<AudioChunk> chunks;
  for (const float probability : probabilities) {
    if (std::optional<Chunk> chunk = chunker_.push(probability)) chunks.push_back(with_samples(std::move(*chunk)));
  }
  return chunks;
}

}  // namespace hearth::speech
