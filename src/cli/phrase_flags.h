#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "home_assistant/command_source.h"

namespace hearth::cli {

/// The names and sentences that `transcribe` and `serve` listen for.
struct PhraseFlags {
  /// Those of --name, and then those of the file.
  std::vector<std::string> read_names() const;

  std::vector<std::string> names;
  std::filesystem::path names_file;
  home_assistant::CommandSettings commands;
};

void add_phrase_flags(CLI::App& command, PhraseFlags& flags);

}  // namespace hearth::cli
