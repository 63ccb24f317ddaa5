#pragma once

#include <vector>

#include "media/power_spectrum.h"

namespace hearth::media {

/// Whisper's triangular filters on Slaney's mel scale. Each is kept as just the few bins that it covers.
class MelFilters {
 public:
  /// Built on first use and then shared, by any thread.
  static const MelFilters& with_bands(int bands);

  Lanes energy(int band, const PowerSpectra& power) const;

 private:
  explicit MelFilters(int bands);

  struct Filter {
    int first_bin = 0;
    std::vector<float> weights;
  };
  std::vector<Filter> filters_;
};

}  // namespace hearth::media
