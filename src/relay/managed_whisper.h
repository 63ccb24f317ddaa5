#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "relay/catalog.h"
#include "relay/loopback.h"
#include "relay/whisper_client.h"
#include "speech/recognizer.h"

namespace hearth::relay {

class ManagedWhisper;

/// Room for one whisper-server, which does one request at a time. The models of an exclusive device share theirs.
struct Seat {
  std::timed_mutex turn;
  std::atomic<const ManagedWhisper*> owner = nullptr;
  ChildServer server;
};

/// A model in a whisper-server of its own. The child is started again whenever a request finds that it has died or lost
/// its seat. It takes whole recordings, one at a time, whatever their class of work.
class ManagedWhisper final : public speech::Recognizer {
 public:
  struct Launch {
    /// Without the model and the address.
    std::vector<std::string> command;
    std::filesystem::path checkpoint;
    std::optional<hub::ModelId> encoder_cache;
    std::shared_ptr<Seat> seat;
    Child::Options child;
  };

  /// Checks that the checkpoint is sound, and starts nothing.
  explicit ManagedWhisper(Launch launch);
  ~ManagedWhisper() override;

  void start(const std::function<bool()>& should_cancel) { take_seat(should_cancel); }
  /// `audio` starts at the options' offset. Segments are reported all at once.
  Transcript transcribe_wav(const WavFile& audio, const TranscribeOptions& options);

  std::uint64_t expected_memory() const;
  /// Of the latest child.
  pid_t process_id() const override { return pid_; }

 private:
  Transcript transcribe_excerpt(media::AudioSource& audio, const TranscribeOptions& options, WorkClass) override;
  std::unique_ptr<speech::AudioStream> open_stream(const TranscribeOptions& options,
                                                   const ListenOptions& live) override;

  /// Locks the seat, and makes sure that a healthy child of this model is in it.
  std::unique_lock<std::timed_mutex> take_seat(const std::function<bool()>& should_cancel);
  void start_child(const std::function<bool()>& should_cancel);

  Launch launch_;
  Seat& seat_;
  std::atomic<pid_t> pid_ = 0;
};

}  // namespace hearth::relay
