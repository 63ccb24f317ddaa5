#include "relay/runtime.h"

#include <algorithm>
#include <fstream>
#include <ranges>

#include "base/environment.h"
#include "base/fail.h"
#include "base/machine.h"

namespace hearth::relay {
namespace {

/// Reads the loader's list of names. dlopen() would tell as well, but would run the vendor's code in the server.
bool is_system_library(const std::string& library) {
  std::ifstream names("/etc/ld.so.cache");
  for (std::string name; std::getline(names, name, '\0');) {
    if (name.ends_with('/' + library)) return true;
  }
  return false;
}

}  // namespace

std::filesystem::path find_runtime(const Runtime& runtime, const std::string& backend,
                                   const std::filesystem::path& program_folder) {
  const auto has_library = [&](const std::filesystem::path& folder) {
    std::error_code unreadable;
    return std::filesystem::exists(folder / runtime.library, unreadable);
  };
  if (has_library(program_folder)) return {};
  const std::string inherited = environment_variable("LD_LIBRARY_PATH").value_or("");
  for (const auto folder : std::views::split(inherited, ':')) {
    if (has_library(std::string_view(folder.begin(), folder.end()))) return {};
  }
  if (const auto root = environment_variable(runtime.root_variable.c_str())) {
    if (!has_library(*root + "/lib"))
      fail<OptionError>("{} is '{}', which has no lib/{}", runtime.root_variable, *root, runtime.library);
    return *root + "/lib";
  }
  if (is_system_library(runtime.library)) return {};
  for (const std::string& pattern : runtime.folders) {
    const std::vector<std::filesystem::path> folders = matching_paths(pattern);
    if (const auto found = std::ranges::find_if(folders, has_library); found != folders.end()) return *found;
  }
  fail<OptionError>("the {} back end needs {}, and its {} was not found: install it, or name its folder in {}", backend,
                    runtime.name, runtime.library,
                    runtime.root_variable.empty() ? "LD_LIBRARY_PATH" : runtime.root_variable);
}

}  // namespace hearth::relay
