#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "relay/catalog.h"
#include "relay/child.h"
#include "relay/client.h"
#include "speech/special_tokens.h"

namespace hearth::relay {

class ManagedWhisper;

/// Room for one whisper-server, which does one request at a time. The models of an exclusive device share theirs.
struct Seat {
  std::timed_mutex turn;
  std::atomic<const ManagedWhisper*> owner = nullptr;
  std::unique_ptr<Child> child;
  int port = 0;
};

/// A model in a whisper-server of its own. Whenever a request finds that not running, because it has died or lost its
/// seat, it is started again.
class ManagedWhisper {
 public:
  struct Launch {
    /// Without the model and the address.
    std::vector<std::string> command;
    std::filesystem::path checkpoint;
    std::optional<hub::ModelId> encoder_cache;
    std::shared_ptr<Seat> seat;
    std::function<void(const std::string&)> on_death;
  };

  /// Checks that the checkpoint is sound, and starts nothing.
  explicit ManagedWhisper(Launch launch);
  ManagedWhisper(const ManagedWhisper&) = delete;
  ~ManagedWhisper();

  void start(const std::function<bool()>& should_cancel) { take_seat(should_cancel); }
  /// `audio` starts at the options' offset. Segments are reported all at once.
  Transcript transcribe(const WavFile& audio, const TranscribeOptions& options);

  const speech::SpecialTokens& special() const { return special_; }
  std::uint64_t expected_memory() const;
  /// Of the latest child.
  pid_t pid() const { return pid_; }

 private:
  /// With a healthy child in it.
  std::unique_lock<std::timed_mutex> take_seat(const std::function<bool()>& should_cancel);
  void start_child(const std::function<void()>& stop_if_cancelled);

  Launch launch_;
  Seat& seat_;
  speech::SpecialTokens special_;
  std::atomic<pid_t> pid_ = 0;
};

}  // namespace hearth::relay
