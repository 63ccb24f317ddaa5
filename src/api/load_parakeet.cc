#include "api/load_parakeet.h"

#include "api/devices.h"
#include "formats/named_tensors.h"
#include "models/parakeet.h"
#include "speech/parakeet/recognizer.h"

namespace hearth::api {
namespace {

std::uint64_t parakeet_memory(const formats::ParakeetConfig& config, Precision precision) {
  const double width = config.width;
  const double position_keys = 2 * models::kParakeetMaxFrames;
  double weights = config.layers * width * (4 * config.feed_forward_width + 7 * width + position_keys) +
                   width * config.subsampling_channels * config.mel_bands / models::kParakeetSubsampling;
  if (config.transducer) {
    const double hidden = config.transducer->width;
    weights += hidden * (2.5 * config.vocabulary_size + 8 * hidden * config.transducer->layers + width);
  }
  // The largest activations are those of the subsampling.
  const double activations = 2.0 * models::kParakeetMaxFrames * config.mel_bands * config.subsampling_channels;
  const double bytes_per_weight = precision == Precision::f32 ? 4 : 68.0 / 64;
  return static_cast<std::uint64_t>(bytes_per_weight * weights + sizeof(float) * activations);
}

}  // namespace

std::unique_ptr<speech::ChunkRecognizer> open_parakeet_recognizer(const std::filesystem::path& path,
                                                                  const Device& device, const ModelOptions& options,
                                                                  const ReserveMemory& reserve) {
  const formats::ParakeetCheckpoint checkpoint = formats::open_parakeet_checkpoint(path);
  if (reserve) reserve(parakeet_memory(checkpoint.config, options.precision));
  speech::Parakeet parakeet{checkpoint.config, checkpoint.pieces,
                            device.load(models::build_parakeet(checkpoint), options)};
  formats::release_tensors(checkpoint.tensors);
  return std::make_unique<speech::ParakeetRecognizer>(std::move(parakeet), device.arbiter(), voice_activity_model());
}

speech::RecognizerTraits expected_parakeet_traits(std::string_view name) {
  // NVIDIA's CTC models and the first two versions of its TDT are English.
  const auto has = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return speech::parakeet_traits(/*multilingual=*/!has("ctc") && !has("-v2") && !has("1.1b"));
}

}  // namespace hearth::api
