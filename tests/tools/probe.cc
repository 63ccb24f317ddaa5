// Lets the Python tests compare Hearth's insides with the references. It is not part of the product.
//
//   hearth_probe mel AUDIO BANDS OUT                      the first window, as raw f32 [3000][bands]
//   hearth_probe logits MODEL PRECISION AUDIO OUT ID...   raw f32 [ids][vocabulary]
//   hearth_probe vad AUDIO OUT                            raw f32 probabilities of speech
//   hearth_probe encode MODEL TEXT                        token ids

#include <fstream>
#include <iostream>
#include <numeric>

#include "api/load_whisper.h"
#include "backends/cpu/cpu_backend.h"
#include "hub/resolve.h"
#include "media/audio_file.h"
#include "media/log_mel.h"
#include "models/whisper.h"
#include "speech/voice_detector.h"

namespace hearth {
namespace {

using Arguments = std::vector<std::string>;

void write(std::ostream& file, std::span<const float> values) {
  file.write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(values.size_bytes()));
}

std::vector<float> first_window(const std::string& path, int bands) {
  std::vector<float> features(static_cast<std::size_t>(speech::kWindowFrames) * bands);
  const auto audio = media::open_audio_file(path);
  media::LogMelStream(*audio, bands).window(0, speech::kWindowFrames, features);
  return features;
}

/// Feeds the first half of the tokens at once and the rest one by one, so that both ways are compared.
void write_logits(const Arguments& arguments) {
  const Precision precision = arguments.at(2) == "f32" ? Precision::f32 : Precision::int8;
  const speech::Whisper whisper = api::load_whisper(arguments.at(1), {.precision = precision});
  const auto context = whisper.program->create_context();
  const graph::Sequence window{context.get(), speech::kWindowFrames};
  whisper.program->create_runner(models::kWhisperEncoder)
      ->run({{&window, 1}, {{models::kFeatures, first_window(arguments.at(3), whisper.config.mel_bands)}}});

  std::ofstream file(arguments.at(4), std::ios::binary);
  std::vector<int> tokens;
  for (const std::string& id : std::span(arguments).subspan(5)) tokens.push_back(std::stoi(id));
  std::vector<int> indices(tokens.size());
  std::iota(indices.begin(), indices.end(), 0);
  const auto decoder = whisper.program->create_runner(models::kWhisperDecoder);
  const int count = static_cast<int>(tokens.size());
  for (int first = 0, rows = std::max(1, count / 2); first < count; first += std::exchange(rows, 1)) {
    const graph::Sequence sequence{context.get(), rows, std::span(indices).first(first + rows)};
    const graph::Output logits = decoder->run({{&sequence, 1},
                                               {{models::kTokens, std::span(tokens).subspan(first, rows)},
                                                {models::kSelectedRows, std::span(indices).first(rows)}}})[0];
    for (int row = 0; row < rows; ++row) write(file, logits.row(row));
  }
}

void write_speech_probabilities(const Arguments& arguments) {
  const auto vad = cpu::load(models::build_silero_vad(), {.precision = Precision::f32, .threads = 1});
  speech::VoiceDetector detector(*vad, /*adjust_gain=*/false);
  const auto audio = media::open_audio_file(arguments.at(1));
  std::ofstream file(arguments.at(2), std::ios::binary);
  std::vector<float> samples(30001);
  while (const std::size_t count = audio->read(samples)) write(file, detector.push(std::span(samples).first(count)));
}

void run(const Arguments& arguments) {
  if (arguments.at(0) == "mel") {
    std::ofstream file(arguments.at(3), std::ios::binary);
    write(file, first_window(arguments.at(1), std::stoi(arguments.at(2))));
  } else if (arguments.at(0) == "logits") {
    write_logits(arguments);
  } else if (arguments.at(0) == "vad") {
    write_speech_probabilities(arguments);
  } else {
    const auto checkpoint = formats::open_whisper_checkpoint(hub::resolve_model(arguments.at(1), {}));
    for (const int token : checkpoint.tokenizer.encode(arguments.at(2))) std::cout << token << ' ';
  }
}

}  // namespace
}  // namespace hearth

int main(int argc, char** argv) try { hearth::run({argv + 1, argv + argc}); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
