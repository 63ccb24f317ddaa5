#include "base/environment.h"

#include <cstdlib>

#include "base/fail.h"

namespace hearth {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

static std::filesystem::path user_folder(const char* variable, const char* under_home) {
  if (const auto folder = environment_variable(variable)) return *folder;
  if (const auto home = environment_variable("HOME")) return std::filesystem::path(*home) / under_home;
  fail("no {} folder: set HOME or {}", under_home + 1, variable);
}

std::filesystem::path user_cache_folder() { return user_folder("XDG_CACHE_HOME", ".cache"); }
std::filesystem::path hearth_cache_folder() {
  const auto chosen = environment_variable("HEARTH_CACHE");
  return chosen ? std::filesystem::path(*chosen) : user_cache_folder() / "hearth";
}

std::filesystem::path user_config_folder() { return user_folder("XDG_CONFIG_HOME", ".config"); }

}  // namespace hearth
