#include "media/power_spectrum.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

namespace hearth::media {
namespace {

struct Complex {
  Lanes re;
  Lanes im;
};

Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
Complex operator*(Complex a, float b) { return {a.re * b, a.im * b}; }
Complex operator*(Complex a, std::complex<float> b) {
  return {a.re * b.real() - a.im * b.imag(), a.re * b.imag() + a.im * b.real()};
}
Complex times_i(Complex a) { return {-a.im, a.re}; }
Complex conjugate(Complex a) { return {a.re, -a.im}; }

/// exp(-2 pi i k / kFftSize) for each k.
template <std::size_t kFftSize>
using Twiddles = std::array<std::complex<float>, kFftSize>;

template <std::size_t kFftSize>
Twiddles<kFftSize> make_twiddles() {
  Twiddles<kFftSize> roots;
  for (std::size_t k = 0; k < kFftSize; ++k) {
    roots[k] = std::complex<float>(std::polar(1.0, -2 * std::numbers::pi * k / kFftSize));
  }
  return roots;
}

template <std::size_t kFftSize>
void butterfly(std::array<Complex, 2>& x, const Twiddles<kFftSize>&) {
  x = {x[0] + x[1], x[0] - x[1]};
}

template <std::size_t kFftSize>
void butterfly(std::array<Complex, 5>& x, const Twiddles<kFftSize>& roots) {
  const std::complex<float> one = roots[kFftSize / 5];
  const std::complex<float> two = roots[2 * kFftSize / 5];
  // Inputs k and 5 - k meet conjugate roots, so their sum takes the cosines and their difference the sines.
  const Complex sum1 = x[1] + x[4];
  const Complex sum2 = x[2] + x[3];
  const Complex difference1 = times_i(x[1] - x[4]);
  const Complex difference2 = times_i(x[2] - x[3]);
  const Complex even1 = x[0] + sum1 * one.real() + sum2 * two.real();
  const Complex even2 = x[0] + sum1 * two.real() + sum2 * one.real();
  const Complex odd1 = difference1 * one.imag() + difference2 * two.imag();
  const Complex odd2 = difference1 * two.imag() - difference2 * one.imag();
  x = {x[0] + sum1 + sum2, even1 + odd1, even2 + odd2, even2 - odd2, even1 - odd1};
}

/// Cooley and Tukey's decimation in time, for a size made of twos and fives.
template <int kSize, std::size_t kFftSize>
void transform(const Complex* input, int stride, Complex* output, const Twiddles<kFftSize>& roots) {
  if constexpr (kSize == 1) {
    *output = *input;
  } else {
    constexpr int kRadix = kSize % 2 == 0 ? 2 : 5;
    constexpr int kPart = kSize / kRadix;
    for (int part = 0; part < kRadix; ++part) {
      transform<kPart>(input + part * stride, stride * kRadix, output + part * kPart, roots);
    }
    for (int k = 0; k < kPart; ++k) {
      std::array<Complex, kRadix> x;
      for (int part = 0; part < kRadix; ++part) {
        x[part] = output[part * kPart + k];
        if (part * k > 0) x[part] = x[part] * roots[part * k * (kFftSize / kSize)];
      }
      butterfly(x, roots);
      for (int part = 0; part < kRadix; ++part) output[part * kPart + k] = x[part];
    }
  }
}

}  // namespace

FrameWindow hann_window(int period) {
  FrameWindow window;
  for (int k = 0; k < kWindowLength; ++k) {
    window[k] = static_cast<float>(0.5 - 0.5 * std::cos(2 * std::numbers::pi * k / period));
  }
  return window;
}

template <int kFftSize>
PowerSpectra<kFftSize> power_spectra(std::span<const float, kLanesSpan> samples, const FrameWindow& window) {
  static const Twiddles<kFftSize> roots = make_twiddles<kFftSize>();
  const auto windowed = [&](int time) {
    Lanes values{};
    for (int lane = 0; lane < kLanes; ++lane) values[lane] = samples[lane * kHopLength + time];
    return values * window[time];
  };

  // A real signal needs only a transform of half the size, with the odd samples as its imaginary part.
  constexpr int kHalf = kFftSize / 2;
  std::array<Complex, kHalf> pairs;
  for (int i = 0; i < kWindowLength / 2; ++i) pairs[i] = {windowed(2 * i), windowed(2 * i + 1)};
  std::fill(pairs.begin() + kWindowLength / 2, pairs.end(), Complex{});
  std::array<Complex, kHalf + 1> mixed;
  transform<kHalf>(pairs.data(), 1, mixed.data(), roots);
  mixed[kHalf] = mixed[0];

  PowerSpectra<kFftSize> power;
  for (int k = 0; k <= kHalf; ++k) {
    const Complex mirrored = conjugate(mixed[kHalf - k]);
    const Complex bin = (mixed[k] + mirrored + times_i(mirrored - mixed[k]) * roots[k]) * 0.5F;
    power[k] = bin.re * bin.re + bin.im * bin.im;
  }
  return power;
}

template PowerSpectra<400> power_spectra<400>(std::span<const float, kLanesSpan>, const FrameWindow&);
template PowerSpectra<512> power_spectra<512>(std::span<const float, kLanesSpan>, const FrameWindow&);

}  // namespace hearth::media
