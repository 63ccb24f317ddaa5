#pragma once

#include <CLI/CLI.hpp>

namespace hearth::cli {

// Each adds one subcommand. Its callback reports failure by throwing: OptionError for exit status 2, any other
// exception for 1, or CLI::RuntimeError for a status whose causes it has already printed.

void add_transcribe(CLI::App& app);
void add_align(CLI::App& app);
void add_chat(CLI::App& app);
void add_serve(CLI::App& app);
void add_pull(CLI::App& app);
void add_list(CLI::App& app);
void add_rm(CLI::App& app);
void add_devices(CLI::App& app);
void add_bench(CLI::App& app);
void add_completion(CLI::App& app);

}  // namespace hearth::cli
