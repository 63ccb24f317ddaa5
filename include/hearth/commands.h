#pragma once

#include <filesystem>
#include <memory>
#include <vector>

namespace hearth {

namespace commands {
class CommandSet;
}

/// The sentences that a home knows, for TranscribeOptions::commands. They serve any model and any number of threads.
using Commands = std::shared_ptr<const commands::CommandSet>;

/// `home` lists floors, areas and entities, and brings Home Assistant's own sentences; it may be empty. `sentences` are
/// files or folders in Home Assistant's custom_sentences syntax. A fault is an OptionError with its file and line.
Commands load_commands(const std::filesystem::path& home, const std::vector<std::filesystem::path>& sentences = {});

}  // namespace hearth
