#include "speech/speech_stream.h"

#include <algorithm>

#include "hearth/error.h"
#include "media/log_mel.h"
#include "speech/option_check.h"
#include "speech/prompt_history.h"

namespace hearth::speech {
namespace {

using media::kHopLength;

/// Four windows share most of the cost of reading the weights, and each holds a context: 30 MB for small.
constexpr std::size_t kMostAtOnce = 4;

// All in frames. A pause in a command must not split it, and Home Assistant allows up to 1.25 s.
constexpr int kLiveClosingPause = 140;
constexpr int kClosingPause = 300;
constexpr int kDraftInterval = 150;
/// The detector lets go of speech a little later than the model's timestamps do.
constexpr int kDetectorLag = 12;
// How much speech must follow the last segment for it to be heard again: after the model left off mid-segment, and
// after it claimed to be done.
constexpr int kLeastUnfinished = 20;
constexpr int kLeastSkipped = 150;

/// The part of a chunk whose speech the model did not get to.
std::optional<Chunk> remainder_of(const Chunk& chunk, const Segmentation& done) {
  if (done.pieces.empty() || done.pieces.back().end_frame == 0) return std::nullopt;
  Chunk rest{{chunk.audio.start + done.pieces.back().end_frame, chunk.audio.end}};
  std::int64_t spoken = 0;
  for (const FrameRange& range : chunk.speech) {
    if (range.end <= rest.audio.start) continue;
    rest.speech.push_back({std::max(range.start, rest.audio.start), range.end});
    spoken += range.end - rest.speech.back().start;
  }
  if (spoken < (done.closed ? kLeastSkipped : kLeastUnfinished)) return std::nullopt;
  return rest;
}

/// The whole words that two drafts start with.
std::span<const int> agreed_start(const Whisper& whisper, std::span<const int> earlier, std::span<const int> later) {
  auto count = std::ranges::mismatch(earlier, later).in2 - later.begin();
  // Text without spaces has no better place to stop than between characters.
  const bool spaced = whisper.text_of(later).find(' ', 1) != std::string::npos;
  for (; count > 0; --count) {
    // A timestamp is never settled last: it may mark no more than where the audio then ended.
    if (count == std::ssize(later) || !whisper.special.is_text(later[count - 1])) continue;
    const std::string_view next = whisper.tokenizer.bytes(later[count]);
    if (next.starts_with(' ') || (!spaced && !next.empty() && (next[0] & 0xC0) == 0xC0)) break;
  }
  return later.first(count);
}

}  // namespace

SpeechStream::SpeechStream(Scheduler& scheduler, const graph::Program& vad, TranscribeOptions options,
                           Scheduler::Priority priority, std::optional<ListenOptions> live)
    : scheduler_(scheduler),
      whisper_(scheduler.whisper()),
      options_(std::move(options)),
      priority_(priority),
      live_(std::move(live)),
      builder_(whisper_, options_, chosen_language(options_, whisper_.special)),
      detector_(vad),
      chunker_(live_ ? kLiveClosingPause : kClosingPause) {
  check_options(options_, whisper_.special, whisper_.has_aligner);
  prompt_ = PromptHistory(whisper_, options_).prompt();
}

void SpeechStream::push(std::span<const float> samples) {
  if (options_.should_cancel && options_.should_cancel()) throw Cancelled();
  samples_.insert(samples_.end(), samples.begin(), samples.end());
  for (const float probability : detector_.push(samples)) {
    if (std::optional<Chunk> chunk = chunker_.push(probability)) close(std::move(*chunk));
  }
  while (!closed_.empty() && closed_.front().window.ready()) collect_oldest();
  if (live_) look_ahead();

  const std::int64_t needed = std::max(first_frame_, chunker_.first_needed_frame());
  samples_.erase(samples_.begin(), samples_.begin() + (needed - first_frame_) * kHopLength);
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

std::int64_t SpeechStream::frames_received() const { return first_frame_ + std::ssize(samples_) / kHopLength; }

std::vector<float> SpeechStream::samples_of(FrameRange range) const {
  return {samples_.begin() + (range.start - first_frame_) * kHopLength,
          samples_.begin() + (range.end - first_frame_) * kHopLength};
}

SpeechStream::Work SpeechStream::start(Chunk chunk, std::vector<float> samples, std::vector<int> prefix,
                                       const TranscribeOptions& options) {
  // Speech starts with the chunk, so asking the model when it starts would waste a step.
  if (prefix.empty() && options.segment_timestamps) prefix = {whisper_.special.first_timestamp};
  Window window{.features = std::vector<float>(samples.size() / kHopLength * whisper_.config.mel_bands),
                .prompt = prompt_,
                .language = builder_.language(),
                .seed = options.seed + chunk.audio.start,
                .prefix = std::move(prefix),
                .speech_end = std::max<int>(1, chunk.speech.back().end - chunk.audio.start - kDetectorLag)};
  media::log_mel(samples, whisper_.config.mel_bands, window.features);
  return {std::move(chunk), std::move(samples), scheduler_.submit(std::move(window), options, priority_)};
}

void SpeechStream::close(Chunk chunk) {
  draft_.reset();
  // The first chunk settles the language for the rest.
  while (closed_.size() >= (builder_.language() ? kMostAtOnce : 1)) collect_oldest();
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
  const WindowResult result = work.window.get(options_.should_cancel);
  const FrameRange audio = work.chunk.audio;
  std::string text;
  for (const Segment& segment :
       builder_.add(result, audio.start, static_cast<int>(audio.end - audio.start), work.chunk.speech)) {
    text += segment.text;
  }
  report_text(text);
  reported_ -= text.size();
  if (live_ && !live_->keep_segments) builder_.forget_segments();

  std::optional<Chunk> rest = remainder_of(work.chunk, result.segmentation);
  if (!rest) {
    reported_ = 0;
    return;
  }
  work.samples.erase(work.samples.begin(), work.samples.begin() + (rest->audio.start - audio.start) * kHopLength);
  closed_.push_front(start(std::move(*rest), std::move(work.samples), {}, options_));
}

void SpeechStream::look_ahead() {
  const std::optional<Chunk> open = chunker_.open_chunk();
  if (guess_ && guess_->chunk != open) guess_.reset();
  if (!open || guess_) return;
  if (chunker_.is_paused()) {
    draft_.reset();
    if (builder_.language() || closed_.empty())
      guess_.emplace(start(*open, samples_of(open->audio), settled_, options_));
    return;
  }

  // Text goes out in order, so drafts wait for the chunks before them.
  if (!live_->on_text || !closed_.empty()) return;
  if (draft_ && draft_->window.ready()) take_draft();
  if (draft_ || open->audio.end - std::max(open->audio.start, last_draft_end_) < kDraftInterval) return;
  TranscribeOptions quick = options_;
  quick.word_timestamps = false;
  quick.temperature_increment = 0;
  last_draft_end_ = open->audio.end;
  draft_.emplace(start(*open, samples_of(open->audio), settled_, quick));
}

void SpeechStream::take_draft() {
  std::vector<int> tokens = draft_->window.get({}).tokens;
  draft_.reset();
  if (const auto agreed = agreed_start(whisper_, last_draft_, tokens); agreed.size() > settled_.size()) {
    settled_.assign(agreed.begin(), agreed.end());
    report_text(whisper_.text_of(settled_));
  }
  last_draft_ = std::move(tokens);
}

void SpeechStream::report_text(const std::string& chunk_text) {
  if (chunk_text.size() <= reported_) return;
  if (live_ && live_->on_text) live_->on_text(chunk_text.substr(reported_));
  reported_ = chunk_text.size();
}

}  // namespace hearth::speech
