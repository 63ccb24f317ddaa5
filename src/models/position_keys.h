#pragma once

#include <memory>

#include "graph/weight.h"

namespace hearth::models {

/// The keys of graph::RelativePositions for a Conformer, in which the key of a distance is a projection of its
/// sinusoidal encoding. They do not depend on the audio, so they are weights, and a back end computes them only once.
class PositionKeys {
 public:
  PositionKeys(int width, int reach);

  /// The keys of one layer.
  graph::WeightRef project(const graph::WeightRef& projection) const;

 private:
  struct Encodings;
  std::shared_ptr<Encodings> encodings_;
};

}  // namespace hearth::models
