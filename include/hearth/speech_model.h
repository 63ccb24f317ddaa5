#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "hearth/error.h"
#include "hearth/listener.h"
#include "hearth/model_options.h"
#include "hearth/transcribe_options.h"
#include "hearth/transcript.h"

namespace hearth {

/// A loaded speech model. Copies share it, and any number of threads may call it. Failures throw hearth::Error.
class SpeechModel {
 public:
  /// `name` is a short name ("small"), a hub id ("openai/whisper-base"), a folder or a file. Downloads it if need be.
  static SpeechModel load(const std::string& name, const ModelOptions& options = {});

  /// `samples` are mono, 16 kHz, from -1 to 1.
  Transcript transcribe(std::span<const float> samples, const TranscribeOptions& options = {}) const;

  /// Any audio or video that FFmpeg reads, decoded as a stream. "-" is standard input.
  Transcript transcribe_file(const std::filesystem::path& path, const TranscribeOptions& options = {}) const;

  /// Starts on audio that is still arriving. `options` must keep Windowing::speech, and no offset or duration.
  Listener listen(const TranscribeOptions& options = {}, const ListenOptions& live = {}) const;

 private:
  struct Loaded;
  explicit SpeechModel(std::shared_ptr<Loaded> loaded) : loaded_(std::move(loaded)) {}
  std::shared_ptr<Loaded> loaded_;
};

}  // namespace hearth
