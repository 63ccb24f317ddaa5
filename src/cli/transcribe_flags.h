#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "cli/model_flags.h"
#include "cli/output_plan.h"
#include "cli/phrase_flags.h"
#include "hearth/transcribe_options.h"
#include "speech/subtitles.h"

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
  bool live = false;
  bool timings = false;
  bool quiet = false;
  bool print_progress = false;
};

/// Parsing `command` fills `flags`, and rejects what is wrong for any model.
void add_transcribe_flags(CLI::App& command, TranscribeFlags& flags);

}  // namespace hearth::cli
