#include "speech/live_stream.h"

#include <algorithm>

#include "hearth/error.h"
#include "speech/chunk_outcome.h"
#include "speech/frames.h"
#include "speech/option_check.h"
#include "speech/respelling.h"

namespace hearth::speech {
namespace {

// Both in frames. A pause in a command must not split it, and Home Assistant allows up to 1.25 s.
constexpr int kLiveClosingPause = 140;
constexpr int kDraftInterval = 150;

}  // namespace

LiveStream::LiveStream(ChunkRecognizer& recognizer, TranscribeOptions options, ListenOptions live)
    : recognizer_(recognizer),
      options_(std::move(options)),
      live_(std::move(live)),
      chosen_language_(chosen_language(options_, recognizer.traits())),
      language_(candidate_languages(options_, recognizer.traits())),
      builder_(options_, chosen_language_),
      cutter_(recognizer.vad(), Chunker(kLiveClosingPause, /*reaches_back=*/options_.commands != nullptr),
              WorkClass::live,
              /*looks_ahead=*/false) {}

void LiveStream::push(std::span<const float> samples) {
  if (options_.should_cancel && options_.should_cancel()) throw Cancelled();
  for (AudioChunk& chunk : cutter_.push(samples)) close(std::move(chunk));
  while (!closed_.empty() && closed_.front().result->ready()) collect_oldest();
  look_ahead();
}

void LiveStream::idle(double seconds) {
  // A writer with a large buffer stalls in the middle of words, for up to the 2 s that a pipe holds.
  constexpr double kStallInPause = 0.7;
  constexpr double kStallInSpeech = 2.5;
  if (seconds >= (cutter_.chunker().is_paused() ? kStallInPause : kStallInSpeech)) {
    for (AudioChunk& chunk : cutter_.flush()) close(std::move(chunk));
  }
  push({});
}

Transcript LiveStream::finish() {
  for (AudioChunk& chunk : cutter_.flush()) close(std::move(chunk));
  while (!closed_.empty()) collect_oldest();
  return std::move(builder_).finish(cutter_.seconds_received());
}

LiveStream::Work LiveStream::start(AudioChunk chunk, std::span<const TimedToken> settled,
                                   const TranscribeOptions& options) {
  ChunkRequest request = request_for(chunk, 0, WorkClass::live);
  request.language = chosen_language_;
  request.settled = settled;
  request.steering = builder_.steering();
  request.language_bias = language_.bias(chunk.speech_frames());
  const Arbiter::HostWork permission(cpu_arbiter(), WorkClass::live);
  auto result = recognizer_.start(request, options);
  return {std::move(chunk), std::move(result)};
}

void LiveStream::close(AudioChunk chunk) {
  draft_.reset();
  while (closed_.size() >= recognizer_.policy().max_in_flight) collect_oldest();
  closed_.push_back(guess_ && guess_->chunk == chunk ? std::move(*guess_)
                                                     : start(std::move(chunk), settled_, options_));
  guess_.reset();
  last_draft_.clear();
  settled_.clear();
}

void LiveStream::collect_oldest() {
  const Work work = std::move(closed_.front());
  closed_.pop_front();
  ChunkResult result = work.result->get(builder_.end(), options_.should_cancel);
  if (reported_ == 0 && is_noise(work.chunk, result)) result = {.redone = result.redone};
  if (!result.language_logprobs.empty()) language_.settle(result.language, work.chunk.speech_frames());
  std::optional<AudioChunk> rest = remainder_of(work.chunk, result);
  std::string text;
  for (const Segment& segment : builder_.add(std::move(result), work.chunk.audio, work.chunk.speech))
    text += segment.text;
  report_text(text);
  reported_ = rest ? reported_ - text.size() : 0;
  if (!live_.keep_segments) builder_.forget_segments();
  if (rest) closed_.push_front(start(std::move(*rest), {}, options_));
}

void LiveStream::look_ahead() {
  const std::optional<Chunk> open = cutter_.chunker().open_chunk();
  if (guess_ && guess_->chunk != open) guess_.reset();
  if (!open || guess_) return;
  if (cutter_.chunker().is_paused()) {
    draft_.reset();
    guess_.emplace(start(cutter_.with_samples(*open), settled_, options_));
    return;
  }

  // Text goes out in order, so drafts wait for the chunks before them.
  if (!live_.on_text || !recognizer_.policy().drafts || !closed_.empty()) return;
  // A command is written only once it is whole, and text that was shown cannot be taken back.
  if (options_.commands && open->audio.end - open->audio.start <= kMaxCommandFrames) return;
  if (draft_ && draft_->result->ready()) take_draft();
  if (draft_ || open->audio.end - std::max(open->audio.start, last_draft_end_) < kDraftInterval) return;
  TranscribeOptions quick = options_;
  quick.word_timestamps = false;
  quick.temperature_increment = 0;
  last_draft_end_ = open->audio.end;
  draft_.emplace(start(cutter_.with_samples(*open), settled_, quick));
}

void LiveStream::take_draft() {
  ChunkResult draft = draft_->result->get(builder_.end(), {});
  draft_.reset();
  // The speaker may have changed language, which more speech will show. Until then the draft may be a translation.
  if (!draft.language_logprobs.empty() && likeliest_language(draft.language_logprobs) != draft.language) return;
  std::vector<TimedToken> tokens = std::move(draft.tokens);
  if (SettledText agreed = recognizer_.settle(last_draft_, tokens); agreed.tokens.size() > settled_.size()) {
    settled_ = std::move(agreed.tokens);
    const commands::NameTrie* names = builder_.steering().names();
    report_text(
        builder_.in_one_script(names != nullptr ? respell_settled(agreed.text, *names) : agreed.text, draft.language));
  }
  last_draft_ = std::move(tokens);
}

void LiveStream::report_text(const std::string& chunk_text) {
  if (chunk_text.size() <= reported_) return;
  if (live_.on_text) live_.on_text(chunk_text.substr(reported_));
  reported_ = chunk_text.size();
}

}  // namespace hearth::speech
