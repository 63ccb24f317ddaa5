#pragma once

#include "hearth/transcribe_options.h"
#include "serve/core.h"

namespace hearth::serve {

/// One piece of audio's use of a model, however the audio comes: the lease, the checked options and the accounts.
class Transcription {
 public:
  /// Loads the model if need be. `options.should_cancel` also ends that wait.
  Transcription(Core& core, const Model& model, TranscribeOptions options, RequestRecord& record);

  /// Null for a model that runs in this process. Only then is there a scheduler.
  relay::ManagedWhisper* managed() const { return engine_->managed(); }
  speech::Scheduler& scheduler() const { return engine_->speech().scheduler; }
  /// Its segments also go to `on_segment`. For use while this object stays where it is.
  TranscribeOptions options(std::function<void(const Segment&)> on_segment = {});
  /// Refuses more audio than the server's limit.
  void check_length(double seconds) const;

  /// Runs the work that is left once the audio is all there, and accounts for it.
  Transcript finish(const std::function<Transcript()>& work);

 private:
  Core& core_;
  RequestRecord& record_;
  TranscribeOptions options_;
  ModelPool::Lease engine_;
  Usage usage_;
  std::optional<Clock::time_point> first_text_;
};

/// A prompt that favours these names or terms, after `context`.
std::string prompt_with_names(const std::string& context, const std::vector<std::string>& names);

}  // namespace hearth::serve
