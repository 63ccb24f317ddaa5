#include "models/position_keys.h"

#include <cmath>
#include <mutex>
#include <vector>

namespace hearth::models {

/// The encodings of the distances from 0 to the reach. Sine is odd and cosine even, so they serve for both signs.
struct PositionKeys::Encodings {
  int width;
  int distances;
  std::once_flag filled;
  /// [channel][distance]: an even channel holds a sine, and the next one its cosine.
  std::vector<float> table;

  /// The table is made on first use, since a start from packed weights never needs it.
  const float* channel(int index) {
    std::call_once(filled, [this] {
      table.resize(static_cast<std::size_t>(width) * distances);
      for (int at = 0; at < width; ++at) {
        const double frequency = std::pow(10000.0, -static_cast<double>(at - at % 2) / width);
        for (int distance = 0; distance < distances; ++distance) {
          const double angle = distance * frequency;
          table[at * distances + distance] = static_cast<float>(at % 2 == 0 ? std::sin(angle) : std::cos(angle));
        }
      }
    });
    return &table[index * distances];
  }
};

PositionKeys::PositionKeys(int width, int reach) : encodings_(new Encodings{width, reach + 1}) {}

graph::WeightRef PositionKeys::project(const graph::WeightRef& projection) const {
  const int reach = encodings_->distances - 1;
  const auto read_row = [=, encodings = encodings_](int row, std::span<float> keys) {
    std::vector<float> weights(projection->columns);
    projection->read_row(row, weights);
    std::vector<float> sines(reach + 1);
    std::vector<float> cosines(reach + 1);
    for (int channel = 0; channel < projection->columns; ++channel) {
      const float* encoding = encodings->channel(channel);
      const float weight = weights[channel];
      float* sums = channel % 2 == 0 ? sines.data() : cosines.data();
      for (int distance = 0; distance <= reach; ++distance) sums[distance] += weight * encoding[distance];
    }
    // A key that lies before its query is at a positive distance.
    for (int distance = 0; distance <= reach; ++distance) {
      keys[reach - distance] = cosines[distance] + sines[distance];
      keys[reach + distance] = cosines[distance] - sines[distance];
    }
  };
  return std::make_shared<graph::Weight>(projection->name, projection->rows, 2 * reach + 1, read_row);
}

}  // namespace hearth::models
