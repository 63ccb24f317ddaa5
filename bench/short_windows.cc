// hearth_short_windows MODEL CLIP...: how far the decoder strays under each way of thinning the encoder's padding.
//
// It hears the first 5 s of each clip, and is fed the full window's own greedy tokens, the language included. Distance
// is the mean total variation between the two distributions of the next token. A flip is a token chosen differently.

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>
#include <numeric>

#include "api/load_whisper.h"
#include "hearth/error.h"
#include "media/audio_file.h"
#include "media/log_mel.h"
#include "models/whisper.h"
#include "speech/distribution.h"
#include "speech/whisper/short_window.h"

namespace hearth::speech {
namespace {

constexpr int kRows = 1500;
constexpr int kMaxTokens = 40;

using Scheme = std::function<ShortWindow(int audio_frames)>;

/// The audio, `margin` rows, and then one row in every `stride`, if that is not 0.
ShortWindow thinned(int audio_frames, int margin, int stride) {
  const int dense = std::min(kRows, (audio_frames + 1) / 2 + margin);
  ShortWindow window{std::vector<int>(dense), std::vector<float>(dense)};
  std::iota(window.positions.begin(), window.positions.end(), 0);
  for (int row = kRows - 1 - stride / 2; stride > 0 && row >= dense; row -= stride) {
    window.positions.push_back(row);
    window.log_counts.push_back(std::log(static_cast<float>(stride)));
  }
  return window;
}

class Experiment {
 public:
  explicit Experiment(const Whisper& whisper) : whisper_(whisper) { std::iota(slots_.begin(), slots_.end(), 0); }

  void add_clip(const std::string& path) {
    std::vector<float> samples(5UL * media::kSampleRate);
    samples.resize(media::open_audio_file(path)->read(samples));
    Clip& clip = clips_.emplace_back(static_cast<int>(samples.size()) / media::kHopLength);
    clip.features.resize(static_cast<std::size_t>(clip.frames) * whisper_.config.mel_bands);
    media::log_mel(samples, whisper_.config.mel_bands, clip.features);
    encode(clip, thinned(clip.frames, kRows, 0));
    const SpecialTokens& special = whisper_.special;
    for (int token = special.start; token != special.end_of_text && std::ssize(clip.tokens) < kMaxTokens;) {
      clip.tokens.push_back(token);
      clip.expected.push_back(next_probabilities(clip, clip.tokens.size() - 1));
      token = most_likely(clip.expected.back());
      if (clip.tokens.size() == kForced[0] + 1) token = special.transcribe;
      if (clip.tokens.size() == kForced[1] + 1) token = special.no_timestamps;
    }
  }

  void report(std::string_view name, const Scheme& scheme) {
    double rows = 0;
    double distance = 0;
    int flips = 0;
    int tokens = 0;
    for (const Clip& clip : clips_) {
      const ShortWindow window = scheme(clip.frames);
      rows += window.positions.size();
      encode(clip, window);
      for (std::size_t at = 0; at < clip.tokens.size(); ++at) {
        const std::vector<float> found = next_probabilities(clip, at);
        if (std::ranges::count(kForced, at) > 0) continue;
        distance += std::transform_reduce(found.begin(), found.end(), clip.expected[at].begin(), 0.0, std::plus(),
                                          [](float a, float b) { return std::abs(a - b) / 2; });
        flips += most_likely(found) != most_likely(clip.expected[at]) ? 1 : 0;
        ++tokens;
      }
    }
    std::cout << std::format("| {} | {:.0f} | {:.3f} | {} of {} |\n", name, rows / clips_.size(), distance / tokens,
                             flips, tokens)
              << std::flush;
  }

 private:
  /// The steps whose next token is the task's, and not the model's choice.
  static constexpr std::array<std::size_t, 2> kForced = {1, 2};

  struct Clip {
    int frames;
    std::vector<float> features;
    std::vector<int> tokens;
    std::vector<std::vector<float>> expected;
  };

  static int most_likely(std::span<const float> values) { return std::ranges::max_element(values) - values.begin(); }

  void encode(const Clip& clip, const ShortWindow& window) {
    std::vector<float> features = clip.features;
    features.resize(static_cast<std::size_t>(window.frames()) * whisper_.config.mel_bands);
    const graph::Sequence sequence{context_.get(), window.frames()};
    encoder_->run({{&sequence, 1}, window.inputs(features)});
  }

  std::vector<float> next_probabilities(const Clip& clip, std::size_t at) {
    const graph::Sequence sequence{context_.get(), 1, std::span(slots_).first(at + 1)};
    const auto logits = decoder_
                            ->run({{&sequence, 1},
                                   {{models::kTokens, std::span(clip.tokens).subspan(at, 1)},
                                    {models::kSelectedRows, std::span(slots_).first(1)}}})[0]
                            .row(0);
    const float log_total = Distribution(logits).log_total();
    for (float& logit : logits) logit = std::exp(logit - log_total);
    return {logits.begin(), logits.end()};
  }

  const Whisper& whisper_;
  std::unique_ptr<graph::Context> context_ = whisper_.program->create_context();
  std::unique_ptr<graph::Runner> encoder_ = whisper_.program->create_runner(models::kWhisperEncoder);
  std::unique_ptr<graph::Runner> decoder_ = whisper_.program->create_runner(models::kWhisperDecoder);
  std::array<int, kMaxTokens> slots_{};
  std::vector<Clip> clips_;
};

void compare_schemes(std::span<const std::string> arguments) {
  if (arguments.size() < 2) throw OptionError("usage: hearth_short_windows MODEL CLIP...");
  const Whisper whisper = api::load_whisper(arguments[0], {});
  Experiment experiment(whisper);
  for (const std::string& path : arguments.subspan(1)) experiment.add_clip(path);

  std::cout << "| Padding | Mean rows | Distance | Flips |\n| --- | --- | --- | --- |\n";
  experiment.report("all but its last row",
                    [](int frames) { return thinned(frames, kRows - 1 - (frames + 1) / 2, 0); });
  experiment.report("cut after 2.56 s", [](int frames) { return thinned(frames, 128, 0); });
  experiment.report("every 16th row", [](int frames) { return thinned(frames, PaddingSurvey::kMargin, 16); });
  std::vector<std::byte> bytes(PaddingSurvey::bytes_for(whisper.config.width));
  const PaddingSurvey survey(bytes.data(), whisper.config.width);
  for (const int groups : {32, 64, 128}) {
    survey_padding(*whisper.program, whisper.config.mel_bands, bytes, groups);
    experiment.report(std::format("{} groups", groups), [&](int frames) { return survey.shorten(frames); });
    if (groups != PaddingSurvey::kGroups) continue;
    for (const int margin : {4, 48}) {
      experiment.report(std::format("the same, margin of {} rows", margin),
                        [&](int frames) { return survey.shorten(frames, margin); });
    }
    experiment.report("the same, first layer not replaced", [&](int frames) {
      ShortWindow window = survey.shorten(frames);
      window.replaced_rows.clear();
      window.replacements.clear();
      return window;
    });
  }
}

}  // namespace
}  // namespace hearth::speech

int main(int argc, char** argv) try {
  hearth::speech::compare_schemes(std::vector<std::string>(argv + 1, argv + argc));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
