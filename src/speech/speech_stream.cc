#include "speech/speech_stream.h"

#include <algorithm>

#include "hearth/error.h"
#include "speech/frames.h"
#include "speech/option_check.h"
#include "speech/respelling.h"

namespace hearth::speech {
namespace {

// All in frames. A pause in a command must not split it, and Home Assistant allows up to 1.25 s.
constexpr int kLiveClosingPause = 140;
constexpr int kClosingPause = 300;
constexpr int kDraftInterval = 150;
// The speech that must follow a model's last segment for the rest of the chunk to be run again: if the model stopped in
// the middle of a segment, and if it claimed to be done.
constexpr int kMinUnfinished = 20;
constexpr int kMinSkipped = 150;

/// The part of a chunk whose speech the model did not get to.
std::optional<Chunk> remainder_of(const Chunk& chunk, const ChunkResult& result) {
  constexpr int kTightLead = 8;
  constexpr int kStepsOfClearSpeech = 15;
  const std::int64_t tight_start = chunk.speech.front().start - kTightLead;
  if (result.is_all_blanks && chunk.sure_steps >= kStepsOfClearSpeech && tight_start > chunk.audio.start)
    return Chunk{{tight_start, chunk.audio.end}, chunk.speech, chunk.sure_steps};
  if (result.stopped_at == 0) return std::nullopt;
  Chunk rest{.audio = {chunk.audio.start + result.stopped_at, chunk.audio.end}, .sure_steps = chunk.sure_steps};
  std::int64_t spoken = 0;
  for (const FrameRange& range : chunk.speech) {
    if (range.end <= rest.audio.start) continue;
    rest.speech.push_back({std::max(range.start, rest.audio.start), range.end});
    spoken += range.end - rest.speech.back().start;
  }
  if (spoken < (result.claims_done ? kMinSkipped : kMinUnfinished)) return std::nullopt;
  return rest;
}

/// A clatter can pass the voice detector, and a model then makes a few words of it. Neither is sure of it.
bool is_noise(const Chunk& chunk, const ChunkResult& result) {
  constexpr int kMinSureSteps = 7;
  constexpr int kMaxNoiseFrames = 400;
  std::int64_t frames = 0;
  for (const FrameRange& range : chunk.speech) frames += range.end - range.start;
  return result.doubt > static_cast<float>(chunk.sure_steps) && result.verdict.match != Match::command &&
         chunk.sure_steps < kMinSureSteps && frames <= kMaxNoiseFrames;
}

}  // namespace

SpeechStream::SpeechStream(ChunkRecognizer& recognizer, TranscribeOptions options, WorkClass work_class,
                           std::optional<ListenOptions> live)
    : recognizer_(recognizer),
      options_(std::move(options)),
      work_class_(work_class),
      live_(std::move(live)),
      chosen_language_(chosen_language(options_, recognizer.traits())),
      builder_(options_, chosen_language_),
      detector_(recognizer.vad()),
      chunker_(live_ ? kLiveClosingPause : kClosingPause, /*reaches_back=*/options_.commands != nullptr) {}

void SpeechStream::push(std::span<const float> samples) {
  if (options_.should_cancel && options_.should_cancel()) throw Cancelled();
  samples_.insert(samples_.end(), samples.begin(), samples.end());
  for (const float probability : detect_speech(samples)) {
    if (std::optional<Chunk> chunk = chunker_.push(probability)) close(std::move(*chunk));
  }
  while (!closed_.empty() && closed_.front().result->ready()) collect_oldest();
  if (live_) look_ahead();

  const std::int64_t needed = std::max(first_frame_, chunker_.first_needed_frame());
  samples_.erase(samples_.begin(), samples_.begin() + (needed - first_frame_) * kSamplesPerFrame);
  first_frame_ = needed;
}

Transcript SpeechStream::finish() {
  if (std::optional<Chunk> chunk = chunker_.open_chunk()) {
    // The detector has not judged the last few samples.
    if (!chunker_.is_paused()) chunk->audio.end = frames_received();
    close(std::move(*chunk));
  }
  while (!closed_.empty()) collect_oldest();
  return std::move(builder_).finish(seconds_of(first_frame_) +
                                    static_cast<double>(samples_.size()) / media::kSampleRate);
}

double SpeechStream::seconds_done() const {
  return seconds_of(closed_.empty() ? first_frame_ : closed_.front().chunk.audio.start);
}

std::int64_t SpeechStream::frames_received() const { return first_frame_ + std::ssize(samples_) / kSamplesPerFrame; }

std::vector<float> SpeechStream::samples_of(FrameRange range) const {
  return {samples_.begin() + (range.start - first_frame_) * kSamplesPerFrame,
          samples_.begin() + (range.end - first_frame_) * kSamplesPerFrame};
}

/// Whether the next chunk must wait for an earlier one, which will detect the language for both.
bool SpeechStream::awaits_language() const {
  return recognizer_.traits().detects_language && builder_.language().empty() && !closed_.empty();
}

/// Works in pieces, so that live work elsewhere gets the cores within a few milliseconds.
std::vector<float> SpeechStream::detect_speech(std::span<const float> samples) {
  constexpr std::size_t kPiece = kVoiceStepsPerRun * kVoiceStep;
  std::vector<float> probabilities;
  for (std::size_t first = 0; first < samples.size(); first += kPiece) {
    const Arbiter::HostWork permission(cpu_arbiter(), work_class_);
    std::ranges::copy(detector_.push(samples.subspan(first, std::min(kPiece, samples.size() - first))),
                      std::back_inserter(probabilities));
  }
  return probabilities;
}

SpeechStream::Work SpeechStream::start(Chunk chunk, std::vector<float> samples, std::span<const TimedToken> settled,
                                       const TranscribeOptions& options) {
  // A language that was only guessed from one chunk's text must not be forced on the next.
  const std::string_view language = recognizer_.traits().detects_language ? builder_.language() : chosen_language_;
  const Arbiter::HostWork permission(cpu_arbiter(), work_class_);
  auto result = recognizer_.start({.samples = samples,
                                   .first_frame = chunk.audio.start,
                                   .seek = builder_.seek_of(chunk.audio.start),
                                   .speech_end = static_cast<int>(chunk.speech.back().end - chunk.audio.start),
                                   .language = language,
                                   .settled = settled,
                                   .work_class = work_class_,
                                   .steering = builder_.steering()},
                                  options);
  return {std::move(chunk), std::move(samples), std::move(result)};
}

void SpeechStream::close(Chunk chunk) {
  draft_.reset();
  while (awaits_language() || closed_.size() >= recognizer_.policy().max_in_flight) collect_oldest();
  if (guess_ && guess_->chunk == chunk) {
    closed_.push_back(std::move(*guess_));
  } else if (!is_satisfied()) {
    std::vector<float> samples = samples_of(chunk.audio);
    closed_.push_back(start(std::move(chunk), std::move(samples), settled_, options_));
  }
  guess_.reset();
  last_draft_.clear();
  settled_.clear();
}

void SpeechStream::collect_oldest() {
  Work work = std::move(closed_.front());
  closed_.pop_front();
  ChunkResult result = work.result->get(builder_.end(), options_.should_cancel);
  if (reported_ == 0 && is_noise(work.chunk, result)) result = {.redone = result.redone};
  std::optional<Chunk> rest = remainder_of(work.chunk, result);
  const FrameRange audio = work.chunk.audio;
  std::string text;
  for (const Segment& segment : builder_.add(std::move(result), audio, work.chunk.speech)) {
    text += segment.text;
  }
  report_text(text);
  reported_ -= text.size();
  if (live_ && !live_->keep_segments) builder_.forget_segments();

  if (!rest) {
    reported_ = 0;
    return;
  }
  work.samples.erase(work.samples.begin(), work.samples.begin() + (rest->audio.start - audio.start) * kSamplesPerFrame);
  closed_.push_front(start(std::move(*rest), std::move(work.samples), {}, options_));
}

void SpeechStream::look_ahead() {
  const std::optional<Chunk> open = chunker_.open_chunk();
  if (guess_ && guess_->chunk != open) guess_.reset();
  if (!open || guess_) return;
  if (chunker_.is_paused()) {
    draft_.reset();
    if (!awaits_language()) guess_.emplace(start(*open, samples_of(open->audio), settled_, options_));
    return;
  }

  // Text goes out in order, so drafts wait for the chunks before them.
  if (!live_->on_text || !recognizer_.policy().drafts || !closed_.empty()) return;
  // A command is written only once it is whole, and text that was shown cannot be taken back.
  if (options_.commands && open->audio.end - open->audio.start <= kMaxCommandFrames) return;
  if (draft_ && draft_->result->ready()) take_draft();
  if (draft_ || open->audio.end - std::max(open->audio.start, last_draft_end_) < kDraftInterval) return;
  TranscribeOptions quick = options_;
  quick.word_timestamps = false;
  quick.temperature_increment = 0;
  last_draft_end_ = open->audio.end;
  draft_.emplace(start(*open, samples_of(open->audio), settled_, quick));
}

void SpeechStream::take_draft() {
  std::vector<TimedToken> tokens = draft_->result->get(builder_.end(), {}).tokens;
  draft_.reset();
  if (SettledText agreed = recognizer_.settle(last_draft_, tokens); agreed.tokens.size() > settled_.size()) {
    settled_ = std::move(agreed.tokens);
    const commands::NameTrie* names = builder_.steering().names();
    report_text(names != nullptr ? respell_settled(agreed.text, *names) : agreed.text);
  }
  last_draft_ = std::move(tokens);
}

void SpeechStream::report_text(const std::string& chunk_text) {
  if (chunk_text.size() <= reported_) return;
  if (live_ && live_->on_text) live_->on_text(chunk_text.substr(reported_));
  reported_ = chunk_text.size();
}

}  // namespace hearth::speech
