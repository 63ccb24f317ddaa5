#pragma once

#include "formats/language/checkpoint.h"
#include "graph/graph.h"
#include "models/input_names.h"

namespace hearth::models {

/// The patch, counted row by row, that each of the tower's rows stands for. Those of one token come together.
std::vector<int> patch_order(const formats::VisionConfig& config);

/// SigLIP and its projector: takes one view's patches as kFeatures, each as [y][x][colour], and gives its tokens'
/// embeddings.
graph::Graph build_vision_tower(const formats::LanguageCheckpoint& checkpoint);

}  // namespace hearth::models
