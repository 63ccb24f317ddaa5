#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace hearth::testing {

/// One of Slaney's mel filters, by its definition. The bins of `power` run evenly from 0 to 8 kHz.
inline double plain_mel_energy(const std::vector<double>& power, int band, int bands) {
  const auto edge = [&](int index) {
    const double mel = (15 + 27 * std::log(8.0) / std::log(6.4)) * index / (bands + 1);
    return mel < 15 ? mel * 200 / 3 : 1000 * std::exp((mel - 15) * std::log(6.4) / 27);
  };
  const double low = edge(band);
  const double peak = edge(band + 1);
  const double high = edge(band + 2);
  double energy = 0;
  for (std::size_t bin = 0; bin < power.size(); ++bin) {
    const double hertz = 8000.0 * bin / (power.size() - 1);
    energy += power[bin] * std::max(0.0, hertz < peak ? (hertz - low) / (peak - low) : (high - hertz) / (high - peak));
  }
  return energy * 2 / (high - low);
}

}  // namespace hearth::testing
