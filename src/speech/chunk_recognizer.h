#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/program.h"
#include "speech/chunk_result.h"
#include "speech/pending.h"
#include "speech/recognizer.h"

namespace hearth::speech {

/// At most kMaxChunkFrames of audio that holds speech. The spans last only for the call that takes the request.
struct ChunkRequest {
  /// At least one frame.
  std::span<const float> samples;
  /// Where the chunk starts, in frames: from the options' offset, and from the start of the recording.
  std::int64_t first_frame = 0;
  std::int64_t seek = 0;
  /// The frame of the chunk at which the voice detector last heard speech.
  int speech_end = 0;
  /// One of the recognizer's codes, or empty if the language is not known.
  std::string_view language;
  /// Tokens from settle(). Their text has been shown, so the result must start with them.
  std::span<const TimedToken> settled;
  WorkClass work_class = WorkClass::interactive;
  Steering steering;
  /// Where the language is to be detected: nats to add to each of languages(), and -infinity to rule one out. May be
  /// empty.
  std::vector<float> language_bias;
};

/// A chunk that a recognizer is working on. Destroying it cancels the work.
class PendingChunk {
 public:
  virtual ~PendingChunk() = default;
  virtual bool ready() const = 0;
  /// Waits, as Pending::get() does. `previous_end` is the time at which the transcript so far ends.
  virtual ChunkResult get(double previous_end, const std::function<bool()>& should_cancel) = 0;
};

/// Wraps a scheduler's result. `convert(result, previous_end)` makes a ChunkResult of it, on the caller's thread.
template <typename Result, typename Convert>
std::unique_ptr<PendingChunk> pending_chunk(Pending<Result> pending, Convert convert) {
  class Converted final : public PendingChunk {
   public:
    Converted(Pending<Result> source, Convert conversion)
        : pending_(std::move(source)), convert_(std::move(conversion)) {}
    bool ready() const override { return pending_.ready(); }
    ChunkResult get(double previous_end, const std::function<bool()>& should_cancel) override {
      return convert_(pending_.get(should_cancel), previous_end);
    }

   private:
    Pending<Result> pending_;
    Convert convert_;
  };
  return std::make_unique<Converted>(std::move(pending), std::move(convert));
}

/// The start of a chunk's transcript, which no later audio will change.
struct SettledText {
  std::vector<TimedToken> tokens;
  std::string text;
};

struct ChunkPolicy {
  /// Chunks of one recording that may be started before the oldest is waited for.
  std::size_t max_in_flight = 1;
  /// Whether live audio is drafted during speech. This needs settle(), and a start() that honours its tokens.
  bool drafts = false;
};

/// A recognizer for a model that hears one chunk at a time. This class finds the speech and cuts it at pauses, in files
/// and in live audio alike.
class ChunkRecognizer : public Recognizer {
 public:
  /// `vad` is the voice activity model, and must outlive the recognizer.
  ChunkRecognizer(RecognizerTraits traits, ChunkPolicy policy, const graph::Program& vad)
      : Recognizer(std::move(traits)), policy_(policy), vad_(vad) {}

  const ChunkPolicy& policy() const { return policy_; }
  const graph::Program& vad() const { return vad_; }

  /// Queues a chunk, and returns without waiting for the device. The caller holds an Arbiter::HostWork, so this is the
  /// place to extract features.
  virtual std::unique_ptr<PendingChunk> start(const ChunkRequest& request, const TranscribeOptions& options) = 0;
  /// The whole words that the tokens of two consecutive drafts both start with.
  virtual SettledText settle(std::span<const TimedToken> /*earlier*/, std::span<const TimedToken> /*later*/) const {
    return {};
  }
  /// Serves Windowing::sequential and Windowing::full. By default both hear all of the audio, cut at quiet moments.
  virtual Transcript transcribe_without_vad(media::AudioSource& audio, const TranscribeOptions& options,
                                            WorkClass work_class);

 private:
  Transcript transcribe_excerpt(media::AudioSource& audio, const TranscribeOptions& options,
                                WorkClass work_class) final;
  std::unique_ptr<AudioStream> open_stream(const TranscribeOptions& options, const ListenOptions& live) final;

  ChunkPolicy policy_;
  const graph::Program& vad_;
};

}  // namespace hearth::speech
