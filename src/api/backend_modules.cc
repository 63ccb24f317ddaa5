#include "api/backend_modules.h"

#include <dlfcn.h>
#include <link.h>

#include <format>
#include <set>

#include "base/environment.h"
#include "base/version.h"

namespace hearth::api {
namespace {

std::filesystem::path module_folder() {
  if (const auto chosen = environment_variable("HEARTH_MODULES")) return *chosen;
  return installation_folder() / "lib/hearth";
}

std::set<std::string> loaded_libraries() {
  std::set<std::string> paths;
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* all) {
    static_cast<std::set<std::string>*>(all)->insert(library->dlpi_name);
    return 0;
  };
  ::dl_iterate_phdr(add, &paths);
  return paths;
}

std::string libraries_loaded_since(const std::set<std::string>& before) {
  std::string list;
  std::error_code gone;
  for (const std::string& path : loaded_libraries()) {
    if (before.contains(path)) continue;
    list += std::format("{} {} {}\n", path, std::filesystem::file_size(path, gone),
                        std::filesystem::last_write_time(path, gone).time_since_epoch().count());
  }
  return list;
}

BackendModule open_module(std::string_view name) try {
  const std::filesystem::path path = module_folder() / std::format("{}.so", name);
  if (!std::filesystem::exists(path))
    return {.problem = std::format("{} is not installed: take the -gpu package, or in a checkout run './run devices'",
                                   path.string())};
  const std::set<std::string> before = loaded_libraries();
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? ::dlsym(library, "hearth_backend") : nullptr;
  if (entry == nullptr) return {.problem = ::dlerror()};
  const graph::Backend* backend = reinterpret_cast<decltype(&hearth_backend)>(entry)(std::string(kVersion).c_str());
  if (backend == nullptr) return {.problem = std::format("{} is not from Hearth {}", path.string(), kVersion)};
  return {.backend = backend, .path = path, .libraries = libraries_loaded_since(before)};
} catch (const std::exception& error) {
  return {.problem = std::format("{} does not start: {}", name, error.what())};
}

}  // namespace

const BackendModule& backend_module(Library library) {
  if (library == Library::openvino) {
    static const BackendModule openvino = open_module("openvino");
    return openvino;
  }
  static const BackendModule ggml = open_module("ggml");
  return ggml;
}

}  // namespace hearth::api
