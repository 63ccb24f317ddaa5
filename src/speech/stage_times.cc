#include "speech/stage_times.h"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "media/log_mel.h"
#include "models/whisper.h"
#include "speech/window_job.h"

namespace hearth::speech {
namespace {

template <typename Work>
double median_milliseconds(int repeats, const Work& work) {
  work();
  std::vector<double> times;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

std::vector<StageTime> time_stages(const Whisper& whisper, const StageSettings& settings) {
  std::vector<float> samples(static_cast<std::size_t>(kWindowFrames) * media::kHopLength);
  std::minstd_rand random(settings.tokens);
  std::ranges::generate(samples, [&] { return std::uniform_real_distribution(-0.1F, 0.1F)(random); });
  std::vector<float> features(static_cast<std::size_t>(kWindowFrames) * whisper.config.mel_bands);
  const auto context = whisper.program->create_context();
  const auto encoder = whisper.program->create_runner(models::kWhisperEncoder);
  const auto decoder = whisper.program->create_runner(models::kWhisperDecoder);
  const graph::Sequence window{context.get(), kWindowFrames};
  std::vector<int> indices(whisper.config.decoder.positions);
  std::iota(indices.begin(), indices.end(), 0);

  const auto prefill = [&] {
    const graph::Sequence prompt{context.get(), kMaxPromptTokens, std::span(indices).first(kMaxPromptTokens)};
    decoder->run({.sequences = {&prompt, 1}, .tokens = prompt.slots, .selected_rows = prompt.slots.last(1)});
  };
  const auto per_token = [&](int beams) {
    const auto rows = std::span(indices).first(beams);
    return median_milliseconds(settings.repeats,
                               [&] {
                                 for (int length = 1; length <= settings.tokens; ++length) {
                                   const std::vector<graph::Sequence> sequences(
                                       beams, {context.get(), 1, std::span(indices).first(length)});
                                   decoder->run({.sequences = sequences, .tokens = rows, .selected_rows = rows});
                                 }
                               }) /
           settings.tokens;
  };
  const auto timed = [&](const auto& work) { return median_milliseconds(settings.repeats, work); };
  return {
      {"log_mel", timed([&] { media::log_mel(samples, whisper.config.mel_bands, features); })},
      {"encoder", timed([&] { encoder->run({.sequences = {&window, 1}, .features = features}); })},
      {"longest_prompt", timed(prefill)},
      {"token", per_token(1)},
      {"token_beam_5", per_token(5)},
  };
}

}  // namespace hearth::speech
