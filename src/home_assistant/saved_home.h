#pragma once

#include <optional>
#include <string>

#include "commands/home.h"

// The last home of each Home Assistant, in Hearth's cache folder, for when it is down at a start.

namespace hearth::home_assistant {

/// Nothing if there is none, or it is damaged or of another version.
std::optional<commands::Home> read_saved_home(const std::string& url);

void save_home(const std::string& url, const commands::Home& home);

}  // namespace hearth::home_assistant
