#include "api/speech_engine.h"

#include "backends/cpu/cpu_backend.h"
#include "models/silero_vad.h"

namespace hearth::api {

const graph::Program& voice_activity_model() {
  static const auto model = cpu::load(models::build_silero_vad(), {.precision = Precision::f32, .threads = 1});
  return *model;
}

std::uint64_t expected_memory(const formats::WhisperCheckpoint& checkpoint, Precision precision) {
  const formats::WhisperConfig& config = checkpoint.config;
  const double width = config.width;
  const double weights = width * (config.vocabulary_size * 1.5 +
                                  config.encoder.layers * (4 * width + 2 * config.encoder.feed_forward_width) +
                                  config.decoder.layers * (8 * width + 2 * config.decoder.feed_forward_width));
  // Four windows at once, each with keys and values, and the encoder's activations.
  const double window = width * config.encoder.positions;
  const double contexts = 4 * config.decoder.layers * 2 * window;
  const double bytes_per_value = precision == Precision::f32 ? 4 : 68.0 / 64;
  return static_cast<std::uint64_t>(bytes_per_value * (weights + contexts) + 12 * sizeof(float) * window);
}

}  // namespace hearth::api
