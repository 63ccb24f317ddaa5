#include <algorithm>
#include <numeric>
#include <random>

#include "media/log_mel.h"
#include "models/whisper.h"
#include "speech/whisper/recognizer.h"

namespace hearth::speech {

std::vector<StageTime> WhisperRecognizer::time_stages(const StageSettings& settings) const {
  std::vector<float> samples(static_cast<std::size_t>(kWindowFrames) * media::kHopLength);
  std::minstd_rand random(settings.tokens);
  std::ranges::generate(samples, [&] { return std::uniform_real_distribution(-0.1F, 0.1F)(random); });
  std::vector<float> features(static_cast<std::size_t>(kWindowFrames) * whisper_.config.mel_bands);
  const auto context = whisper_.program->create_context();
  const auto encoder = whisper_.program->create_runner(models::kWhisperEncoder);
  const auto decoder = whisper_.program->create_runner(models::kWhisperDecoder);
  const graph::Sequence window{context.get(), kWindowFrames};
  std::vector<int> indices(whisper_.config.decoder.positions);
  std::iota(indices.begin(), indices.end(), 0);

  const auto prefill = [&] {
    const graph::Sequence prompt{context.get(), kMaxPromptTokens, std::span(indices).first(kMaxPromptTokens)};
    decoder->run({{&prompt, 1}, {{models::kTokens, prompt.slots}, {models::kSelectedRows, prompt.slots.last(1)}}});
  };
  const auto per_token = [&](int beams) {
    const auto rows = std::span(indices).first(beams);
    return median_milliseconds(settings.repeats,
                               [&] {
                                 for (int length = 1; length <= settings.tokens; ++length) {
                                   const std::vector<graph::Sequence> sequences(
                                       beams, {context.get(), 1, std::span(indices).first(length)});
                                   decoder->run({sequences, {{models::kTokens, rows}, {models::kSelectedRows, rows}}});
                                 }
                               }) /
           settings.tokens;
  };
  const auto timed = [&](const auto& work) { return median_milliseconds(settings.repeats, work); };
  return {
      {"log_mel", timed([&] { media::log_mel(samples, whisper_.config.mel_bands, features); })},
      {"encoder", timed([&] { encoder->run({{&window, 1}, {{models::kFeatures, features}}}); })},
      {"longest_prompt", timed(prefill)},
      {"token", per_token(1)},
      {"token_beam_5", per_token(5)},
  };
}

}  // namespace hearth::speech
