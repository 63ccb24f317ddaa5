#include "api/load_whisper.h"

#include "api/devices.h"
#include "base/derived_cache.h"
#include "base/fail.h"
#include "base/machine.h"
#include "base/precision_name.h"
#include "formats/named_tensors.h"
#include "hub/resolve.h"
#include "models/whisper.h"
#include "speech/whisper/recognizer.h"
#include "speech/whisper/short_window.h"
#include "speech/whisper/traits.h"

namespace hearth::api {
namespace {

/// The CPU makes the survey for every device, so that they all shorten a window to the same rows. `on_cpu` is the model
/// if it is on the CPU already, and otherwise null.
Mapping load_padding_survey(const formats::WhisperCheckpoint& checkpoint, const graph::Module& module,
                            const graph::Program* on_cpu, ModelOptions options) {
  if (options.precision == Precision::f16) options.precision = Precision::f32;
  const Derived survey{.name = "the survey of the padding",
                       .extension = std::format("padding-cpu-{}", precision_name(options.precision)),
                       .sources = checkpoint.weight_files,
                       .layout = std::format("{} {}", speech::PaddingSurvey::kVersion, speech::PaddingSurvey::kGroups),
                       .size = speech::PaddingSurvey::bytes_for(checkpoint.config.width)};
  const auto derive = [&](std::span<std::byte> bytes) {
    if (on_cpu != nullptr) return speech::survey_padding(*on_cpu, checkpoint.config.mel_bands, bytes);
    graph::Module alone{.graphs = std::vector<graph::Graph>(models::kWhisperSurvey)};
    alone.graphs.push_back(module.graphs[models::kWhisperSurvey]);
    speech::survey_padding(*cpu_device().load(std::move(alone), options), checkpoint.config.mel_bands, bytes);
  };
  ThreadPool this_thread(1);
  return load_or_derive(survey, derive, this_thread, options.on_warning);
}

std::uint64_t whisper_memory(const formats::WhisperConfig& config, const ModelOptions& options) {
  const double width = config.width;
  const double weights = width * (config.vocabulary_size * 1.5 +
                                  config.encoder.layers * (4 * width + 2 * config.encoder.feed_forward_width) +
                                  config.decoder.layers * (8 * width + 2 * config.decoder.feed_forward_width));
  const double bytes_per_value = options.precision == Precision::f32 ? 4 : 68.0 / 64;
  const double window = width * config.encoder.positions;
  const int threads = options.threads > 0 ? options.threads : default_thread_count();
  double bytes = bytes_per_value * weights;
  // Each class of work has its windows' KV caches, and its own encoder's activations.
  for (const WorkClass work_class : {WorkClass::live, WorkClass::interactive, WorkClass::batch}) {
    const int windows = speech::WhisperWorker::windows_held(work_class, threads);
    bytes += windows * config.decoder.layers * 2 * window * bytes_per_value;
    bytes += std::clamp(threads / 4, 1, windows) * 8 * sizeof(float) * window;
  }
  return static_cast<std::uint64_t>(bytes);
}

speech::Whisper load_whisper_on(const Device& device, const formats::WhisperCheckpoint& checkpoint,
                                const ModelOptions& options) {
  const graph::Module module = models::build_whisper(checkpoint, options.word_timestamps, speech::kCacheSlots);
  auto program = device.load(module, options);
  Mapping survey =
      load_padding_survey(checkpoint, module, device.backend == nullptr ? program.get() : nullptr, options);
  formats::release_tensors(checkpoint.tensors);
  return {checkpoint, std::move(program), std::move(survey), options.word_timestamps};
}

}  // namespace

std::unique_ptr<speech::ChunkRecognizer> open_whisper_recognizer(const std::filesystem::path& path,
                                                                 const Device& device, const ModelOptions& options,
                                                                 const ReserveMemory& reserve) {
  const formats::WhisperCheckpoint checkpoint = formats::open_whisper_checkpoint(path);
  if (reserve) reserve(whisper_memory(checkpoint.config, options));
  return std::make_unique<speech::WhisperRecognizer>(load_whisper_on(device, checkpoint, options), device.arbiter(),
                                                     voice_activity_model());
}

speech::RecognizerTraits expected_whisper_traits(std::string_view name) {
  // Large-v3 adds one language, which is left out until the model is loaded.
  constexpr int kEnglishOnly = speech::SpecialTokens::kEnglishOnlySize;
  const bool english_only = name.ends_with(".en") || name.find(".en.") != std::string_view::npos;
  return speech::whisper_traits({.vocabulary_size = english_only ? kEnglishOnly : kEnglishOnly + 1,
                                 .is_english_distillation = formats::names_english_distillation(name)},
                                /*times_words=*/true);
}

speech::Whisper load_whisper(const std::string& name, const ModelOptions& options) {
  const Device device = choose_speech_device(options);
  return load_whisper_on(device, formats::open_whisper_checkpoint(hub::resolve_model(name, options)), options);
}

}  // namespace hearth::api
