#include "base/environment.h"

#include <cstdlib>

#include "base/fail.h"

namespace hearth {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::filesystem::path user_cache_folder() {
  if (const auto folder = environment_variable("XDG_CACHE_HOME")) return *folder;
  if (const auto home = environment_variable("HOME")) return std::filesystem::path(*home) / ".cache";
  fail("no cache folder: set HOME or XDG_CACHE_HOME");
}

}  // namespace hearth
