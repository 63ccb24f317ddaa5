#pragma once

#include "relay/catalog.h"

namespace hearth::relay {

/// The folder to add to the library path of a back end's program, or an empty path if it finds the runtime without one.
/// A runtime that is not installed is an OptionError that says what to do.
std::filesystem::path find_runtime(const Runtime& runtime, const std::string& backend,
                                   const std::filesystem::path& program_folder);

}  // namespace hearth::relay
