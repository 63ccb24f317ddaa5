#pragma once

#include <span>
#include <vector>

namespace hearth::media {

/// Parakeet's input for one clip, as [frame][band], with a frame for each whole 10 ms: log-mel energies, with each band
/// brought to mean 0 and variance 1 over the clip. A band that never changes, as in digital silence or a clip of one
/// frame, is all zeros.
std::vector<float> parakeet_features(std::span<const float> samples, int bands);

}  // namespace hearth::media
