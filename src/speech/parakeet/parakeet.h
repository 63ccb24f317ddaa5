#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/parakeet_checkpoint.h"
#include "graph/program.h"

namespace hearth::speech {

/// A model on a device, with what the host needs to drive it.
struct Parakeet {
  formats::ParakeetConfig config;
  /// Each token's text.
  std::vector<std::string> pieces;
  std::unique_ptr<graph::Program> program;
};

}  // namespace hearth::speech
