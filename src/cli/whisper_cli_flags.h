#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

namespace hearth::cli {

/// Gives whisper-cli's single-dash flags, such as -otxt, their long names; the parser would read that as "-o txt".
/// `arguments` start with the subcommand, and only those of "transcribe" change.
std::vector<std::string> respell_whisper_cli_flags(const CLI::App& app, std::vector<std::string> arguments);

/// A paragraph for --help.
std::string whisper_cli_flags_help();

}  // namespace hearth::cli
