#pragma once

#include "hearth/transcribe_options.h"
#include "serve/core.h"

namespace hearth::serve {

/// One piece of audio's use of a model, however the audio comes: the lease, the checked options and the accounts.
class Transcription {
 public:
  /// Loads the model if need be. `options.should_cancel` also ends that wait. The server's own names and sentences are
  /// added, and the request's line in the log says if any option is not used.
  Transcription(Core& core, const Model& model, TranscribeOptions options, RequestRecord& record);

  speech::Recognizer& recognizer() const { return engine_->recognizer(); }
  /// The options to pass to the recognizer. They count its segments, and pass them on to `on_segment`. They refer to
  /// this object, which must not move while they are in use.
  TranscribeOptions options(std::function<void(const Segment&)> on_segment = {});
  /// Refuses more audio than the server's limit.
  void check_length(double seconds) const;

  /// Runs the work that is left once the audio is all there, and accounts for it.
  Transcript finish(const std::function<Transcript()>& work);

 private:
  void add_note(const std::string& note);
  void put_names_in_prompt();

  Core& core_;
  RequestRecord& record_;
  TranscribeOptions options_;
  ModelPool::Lease engine_;
  Usage usage_;
  std::optional<Clock::time_point> first_text_;
};

}  // namespace hearth::serve
