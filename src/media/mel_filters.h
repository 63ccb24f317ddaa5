#pragma once

#include <span>
#include <vector>

#include "media/power_spectrum.h"

namespace hearth::media {

/// Triangular filters on Slaney's mel scale. Each is kept as just the few bins that it covers.
class MelFilters {
 public:
  /// Built on first use and then shared, by any thread.
  static const MelFilters& shared(int bands, int fft_size);

  /// `power` comes from an FFT of the size that the filters were built for.
  Lanes energy(int band, std::span<const Lanes> power) const;

 private:
  MelFilters(int bands, int fft_size);

  struct Filter {
    int first_bin = 0;
    std::vector<float> weights;
  };
  std::vector<Filter> filters_;
};

}  // namespace hearth::media
