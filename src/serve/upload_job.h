#pragma once

#include "media/audio_file.h"
#include "serve/net/request_body.h"
#include "serve/transcription.h"

namespace hearth::serve {

/// A recording that came in a form, from its place in the queue to its transcript.
class UploadJob {
 public:
  /// Refuses the request if the queue is full, and else reads its body.
  UploadJob(Core& core, HttpRequest& request);

  const Fields& fields() const { return form_.fields; }
  /// Finds all the faults that can be found before a reply has to begin. The form's "track" and "channel" are added
  /// to the options.
  void prepare(const Model& model, TranscribeOptions options);
  Transcript run(std::function<void(const Segment&)> on_segment = {});

 private:
  Core& core_;
  HttpRequest& request_;
  QueuePlace place_;
  Form form_;
  std::unique_ptr<media::AudioFile> file_;
  std::optional<Transcription> transcription_;
};

}  // namespace hearth::serve
