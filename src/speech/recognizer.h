#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <vector>

#include "base/arbiter.h"
#include "hearth/listener.h"
#include "hearth/transcribe_options.h"
#include "media/audio_source.h"
#include "speech/stage_times.h"
#include "speech/traits.h"

namespace hearth::speech {

/// Audio that is transcribed while it arrives, as hearth::Listener describes. Destroying it cancels its work.
class AudioStream {
 public:
  virtual ~AudioStream() = default;
  virtual void push(std::span<const float> samples) = 0;
  /// For a source that has stalled for this long: reports what has become ready, and in the end takes the stall for a
  /// pause.
  virtual void idle(double /*seconds*/) {}
  virtual Transcript finish() = 0;
};

struct PromptUse {
  int tokens = 0;
  /// The prompt fills the model's room for one, so any tokens before these are dropped.
  bool at_limit = false;
};

/// Takes samples and gives timed text. Any number of threads may call one at once.
///
/// A model that runs in this process derives from ChunkRecognizer, which adds voice activity and chunking.
class Recognizer {
 public:
  explicit Recognizer(RecognizerTraits traits) : traits_(std::move(traits)) {}
  Recognizer(const Recognizer&) = delete;
  virtual ~Recognizer() = default;

  const RecognizerTraits& traits() const { return traits_; }
  /// Throws OptionError for options that it cannot honour. An override adds to what the traits rule out.
  virtual void check(const TranscribeOptions& options) const;

  /// Audio that proves to be longer than a clip is batch work, whatever `work_class` says.
  Transcript transcribe(media::AudioSource& audio, const TranscribeOptions& options, WorkClass work_class);
  /// The stream's work is live. The recognizer must outlive the stream.
  std::unique_ptr<AudioStream> listen(const TranscribeOptions& options, const ListenOptions& live);

  /// For a server's accounts. No tokens if the recognizer cannot tell.
  virtual PromptUse prompt_use(const TranscribeOptions& /*options*/) const { return {}; }
  /// Runs the model once. Some devices compile on first use, and a first command should not wait for that.
  virtual void warm_up() {}
  /// Times each stage on made-up input, so that the work depends on the model's shape alone.
  virtual std::vector<StageTime> time_stages(const StageSettings& /*settings*/) const { return {}; }
  /// The process that does the computing.
  virtual pid_t process_id() const;
  /// Whether the GPU that "auto" chose has failed, so that the model now runs on the CPU.
  virtual bool has_fallen_back() const { return false; }

 private:
  // Both get options that have passed check().

  /// `audio` starts at the options' offset, and ends after their duration.
  virtual Transcript transcribe_excerpt(media::AudioSource& audio, const TranscribeOptions& options,
                                        WorkClass work_class) = 0;
  virtual std::unique_ptr<AudioStream> open_stream(const TranscribeOptions& options, const ListenOptions& live) = 0;

  RecognizerTraits traits_;
};

}  // namespace hearth::speech
