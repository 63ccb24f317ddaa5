#pragma once

#include <string>

#include "cli/output_file.h"
#include "cli/output_plan.h"
#include "hearth/transcript.h"
#include "speech/transcript_formats.h"

namespace hearth::cli {

/// Writes one transcript, or several as one document, to a destination.
class TranscriptWriter {
 public:
  struct Settings {
    speech::CueLayout layout;
    bool words = false;
    /// The transcripts have no text, and plain text is to be the language's code.
    bool language_only = false;
    /// Each transcript is then labelled with its input.
    bool several = false;
    bool speakers = false;
  };

  TranscriptWriter(const Destination& destination, const Settings& settings);

  /// Plain text on a terminal is written as it arrives; anything else waits for add().
  void preview(const std::string& input, const Segment& segment);
  void add(const std::string& input, const Transcript& transcript);
  /// A file is left as it was unless something has been added.
  void finish();

 private:
  void add_text(const std::string& input, const std::string& text);

  OutputFile file_;
  speech::Format format_;
  Settings settings_;
  bool live_;
  int added_ = 0;
  std::string heading_;
};

}  // namespace hearth::cli
