#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <string>
#include <vector>

namespace hearth::cli {

// Each fills in the options that have no value yet, so call the stronger source first.

/// --idle-timeout is HEARTH_IDLE_TIMEOUT. Commas divide the values of an option that takes several.
void apply_environment(CLI::App& command);

/// TOML, with the options' long names as keys.
void apply_settings_file(CLI::App& command, const std::filesystem::path& path);

}  // namespace hearth::cli
