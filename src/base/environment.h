#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace hearth {

/// An environment variable, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

/// The folder above that of the program, or of the library, that this code is part of.
std::filesystem::path installation_folder();

/// $XDG_CACHE_HOME, else ~/.cache.
std::filesystem::path user_cache_folder();
/// $HEARTH_CACHE, else a folder in that.
std::filesystem::path hearth_cache_folder();
/// $XDG_CONFIG_HOME, else ~/.config.
std::filesystem::path user_config_folder();

}  // namespace hearth
