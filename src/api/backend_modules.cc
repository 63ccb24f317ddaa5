#include "api/backend_modules.h"

#include <dlfcn.h>

#include <format>

#include "base/environment.h"
#include "base/version.h"

namespace hearth::api {
namespace {

std::filesystem::path module_folder() {
  if (const auto chosen = environment_variable("HEARTH_MODULES")) return *chosen;
  return installation_folder() / "lib/hearth";
}

BackendModule open_module(std::string_view name) try {
  const std::filesystem::path path = module_folder() / std::format("{}.so", name);
  if (!std::filesystem::exists(path))
    return {.problem = std::format("{} is not installed: take the -gpu package, or build Hearth with {}", path.string(),
                                   name)};
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? ::dlsym(library, "hearth_backend") : nullptr;
  if (entry == nullptr) return {.problem = ::dlerror()};
  const graph::Backend* backend = reinterpret_cast<decltype(&hearth_backend)>(entry)(std::string(kVersion).c_str());
  if (backend == nullptr) return {.problem = std::format("{} is not from Hearth {}", path.string(), kVersion)};
  return {backend};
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
