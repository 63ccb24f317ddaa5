#include "api/load_whisper.h"

#include "api/devices.h"
#include "base/derived_cache.h"
#include "base/fail.h"
#include "base/precision_name.h"
#include "formats/named_tensors.h"
#include "hub/resolve.h"
#include "models/whisper.h"
#include "speech/short_window.h"

namespace hearth::api {
namespace {

/// The CPU makes it for every device, so that they all shorten a window to the same rows. `on_cpu` may be null.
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
    graph::Module alone{.graphs = std::vector<graph::Graph>(models::kWhisperSurvey), .context = module.context};
    alone.graphs.push_back(module.graphs[models::kWhisperSurvey]);
    speech::survey_padding(*cpu_device().load(std::move(alone), options), checkpoint.config.mel_bands, bytes);
  };
  ThreadPool this_thread(1);
  return load_or_derive(survey, derive, this_thread, options.on_warning);
}

}  // namespace

speech::Whisper load_whisper(const formats::WhisperCheckpoint& checkpoint, const ModelOptions& options) {
  const Device device = choose_speech_device(options);
  const graph::Module module = models::build_whisper(checkpoint, options.word_timestamps, speech::kCacheSlots);
  auto program = device.load(module, options);
  Mapping survey =
      load_padding_survey(checkpoint, module, device.backend == nullptr ? program.get() : nullptr, options);
  formats::release_tensors(checkpoint.tensors);
  return {checkpoint, std::move(program), std::move(survey), options.word_timestamps};
}

speech::Whisper load_whisper(const std::string& name, const ModelOptions& options) {
  // A wrong option should not wait for a download.
  check_model_options(options);
  choose_speech_device(options);
  return load_whisper(formats::open_whisper_checkpoint(hub::resolve_model(name, options.on_download)), options);
}

}  // namespace hearth::api
