#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "cli/model_flags.h"
#include "cli/output_plan.h"
#include "cli/phrase_flags.h"
#include "hearth/transcribe_options.h"
#include "speech/subtitles/cues.h"

namespace hearth::cli {

struct TranscribeFlags {
  std::vector<std::string> inputs;
  std::filesystem::path input_list;
  /// By default, only for inputs from a folder or a list.
  std::optional<bool> skips_finished;
  ModelFlags model;
  PhraseFlags phrases;
  TranscribeOptions options;
  OutputFlags output;
  speech::CueLayout layout;
  bool raw_segments = false;
  bool lists_tracks = false;
  bool live = false;
  bool timings = false;
  bool quiet = false;
  bool print_progress = false;
};

/// Parsing `command` fills `flags`, and rejects what is wrong for any model.
void add_transcribe_flags(CLI::App& command, TranscribeFlags& flags);

// The flags that `hearth align` shares.

void add_audio_flags(CLI::App& command, TranscribeOptions& options);
void add_format_flags(CLI::App& command, OutputFlags& output);

}  // namespace hearth::cli
