#include <algorithm>
#include <random>

#include "media/parakeet_features.h"
#include "models/parakeet.h"
#include "speech/frames.h"
#include "speech/parakeet/recognizer.h"

namespace hearth::speech {

std::vector<StageTime> ParakeetRecognizer::time_stages(const StageSettings& settings) const {
  constexpr int kCommandFrames = 3 * kFramesPerSecond;
  const int bands = parakeet_.config.mel_bands;
  std::vector<float> samples(std::size_t{kMaxChunkFrames} * kSamplesPerFrame);
  std::minstd_rand random(settings.tokens);
  std::ranges::generate(samples, [&] { return std::uniform_real_distribution(-0.1F, 0.1F)(random); });
  std::vector<float> features;
  const auto encoder = parakeet_.program->create_runner(models::kParakeetEncoder);
  const auto timed = [&](const auto& work) { return median_milliseconds(settings.repeats, work); };
  const auto encode = [&](int frames) {
    const graph::Sequence clip{.rows = frames};
    return timed([&] { encoder->run({{&clip, 1}, {{models::kFeatures, std::span(features).first(frames * bands)}}}); });
  };
  std::vector<StageTime> times = {
      {"log_mel", timed([&] { features = media::parakeet_features(samples, bands); })},
      {"encoder", encode(kMaxChunkFrames)},
      {"encoder_3_s", encode(kCommandFrames)},
  };
  if (!parakeet_.config.transducer) return times;

  const auto context = parakeet_.program->create_context();
  const auto predictor = parakeet_.program->create_runner(models::kParakeetPredictor);
  const auto joint = parakeet_.program->create_runner(models::kParakeetJoint);
  const graph::Sequence row{context.get(), 1};
  const auto search = [&] {
    for (int step = 0; step < settings.tokens; ++step) {
      const std::array token = {step % parakeet_.config.vocabulary_size};
      const std::span<float> predicted = predictor->run({{&row, 1}, {{models::kTokens, token}}})[0].row(0);
      joint->run({{&row, 1}, {{models::kEncoded, predicted}, {models::kPredicted, predicted}}});
    }
  };
  times.push_back({"token", timed(search) / settings.tokens});
  return times;
}

}  // namespace hearth::speech
