#pragma once

#include <string>

#include "graph/backend.h"

namespace hearth::api {

enum class Library { openvino, ggml };

struct BackendModule {
  /// Null if it could not be loaded, and then `problem` says why.
  const graph::Backend* backend = nullptr;
  std::string problem;
};

/// Loads it on the first call, which may take some tenths of a second.
const BackendModule& backend_module(Library library);

}  // namespace hearth::api
