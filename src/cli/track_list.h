#pragma once

#include <vector>

#include "cli/inputs.h"

namespace hearth::cli {

/// Prints a line for each audio track of each input.
void list_tracks(const std::vector<Input>& inputs);

}  // namespace hearth::cli
