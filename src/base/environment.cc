#include "base/environment.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

#include "base/fail.h"

namespace hearth {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::filesystem::path installation_folder() {
  Dl_info symbol{};
  link_map* file = nullptr;
  ::dladdr1(reinterpret_cast<const void*>(&installation_folder), &symbol, reinterpret_cast<void**>(&file),
            RTLD_DL_LINKMAP);
  const bool is_program = file == nullptr || *file->l_name == '\0';
  std::error_code no_proc;
  return std::filesystem::canonical(is_program ? "/proc/self/exe" : file->l_name, no_proc).parent_path().parent_path();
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
