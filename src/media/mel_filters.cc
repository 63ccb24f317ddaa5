#include "media/mel_filters.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <numeric>

#include "base/fail.h"
#include "media/audio_source.h"

namespace hearth::media {
namespace {

// The scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
double to_mel(double hertz) {
  return hertz < 1000 ? 3 * hertz / 200 : 15 + 27 * std::log(hertz / 1000) / std::log(6.4);
}
double to_hertz(double mel) { return mel < 15 ? 200 * mel / 3 : 1000 * std::pow(6.4, (mel - 15) / 27); }

}  // namespace

const MelFilters& MelFilters::shared(int bands, int fft_size) {
  const int bins = fft_size / 2 + 1;
  if (bands < 1 || bands > bins) fail("log-mel needs 1 to {} bands, not {}", bins, bands);
  static std::mutex mutex;
  static std::map<std::pair<int, int>, MelFilters> built;
  const std::scoped_lock lock(mutex);
  const std::pair key(bands, fft_size);
  if (!built.contains(key)) built.emplace(key, MelFilters(bands, fft_size));
  return built.at(key);
}

MelFilters::MelFilters(int bands, int fft_size) : filters_(bands) {
  const double step = to_mel(kSampleRate / 2.0) / (bands + 1);
  for (int band = 0; band < bands; ++band) {
    const double low = to_hertz(step * band);
    const double peak = to_hertz(step * (band + 1));
    const double high = to_hertz(step * (band + 2));
    Filter& filter = filters_[band];
    for (int bin = 0; bin <= fft_size / 2; ++bin) {
      const double hertz = static_cast<double>(bin) * kSampleRate / fft_size;
      const double height = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      if (height <= 0) continue;
      if (filter.weights.empty()) filter.first_bin = bin;
      filter.weights.push_back(static_cast<float>(height * 2 / (high - low)));
    }
  }
}

Lanes MelFilters::energy(int band, std::span<const Lanes> power) const {
  const Filter& filter = filters_[band];
  return std::inner_product(filter.weights.begin(), filter.weights.end(), power.begin() + filter.first_bin, Lanes{});
}

}  // namespace hearth::media
