#pragma once

#include <filesystem>
#include <string>

#include "graph/backend.h"

namespace hearth::api {

enum class Library { openvino, ggml };

struct BackendModule {
  /// Null if it could not be loaded, and then `problem` says why.
  const graph::Backend* backend = nullptr;
  std::string problem;
  std::filesystem::path path;
  /// The libraries that came into the process with it, each with its size and time. The user-space half of a GPU's
  /// driver is among them, so this changes with an update even where the driver tells no version.
  std::string libraries;
};

inline Library library_of(std::string_view device) {
  return device.starts_with("openvino:") ? Library::openvino : Library::ggml;
}

/// Loads it on the first call, which may take some tenths of a second.
const BackendModule& backend_module(Library library);

}  // namespace hearth::api
