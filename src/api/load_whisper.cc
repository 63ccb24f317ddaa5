#include "api/load_whisper.h"

#include "api/devices.h"
#include "base/derived_cache.h"
#include "base/fail.h"
#include "hub/resolve.h"
#include "models/whisper.h"
#include "speech/short_window.h"

namespace hearth::api {
namespace {

Mapping load_padding_survey(const formats::WhisperCheckpoint& checkpoint, const graph::Program& program,
                            const Device& device, const ModelOptions& options) {
  const Derived survey{.name = "the survey of the padding",
                       .extension = std::format("padding-{}-{}", device.name, precision_name(options.precision)),
                       .sources = checkpoint.weight_files,
                       .layout = std::format("{} {}", speech::PaddingSurvey::kVersion, speech::PaddingSurvey::kGroups),
                       .size = speech::PaddingSurvey::bytes_for(checkpoint.config.width)};
  const auto derive = [&](std::span<std::byte> bytes) {
    speech::survey_padding(program, checkpoint.config.mel_bands, bytes);
  };
  ThreadPool this_thread(1);
  return load_or_derive(survey, derive, this_thread, options.on_warning);
}

}  // namespace

speech::Whisper load_whisper(const formats::WhisperCheckpoint& checkpoint, const ModelOptions& options) {
  const Device device = choose_device(options.device);
  auto program = device.load(models::build_whisper(checkpoint, options.word_timestamps, speech::kCacheSlots), options);
  Mapping survey = load_padding_survey(checkpoint, *program, device, options);
  return {checkpoint, std::move(program), std::move(survey), options.word_timestamps};
}

speech::Whisper load_whisper(const std::string& name, const ModelOptions& options) {
  // A wrong option should not wait for a download.
  check_model_options(options);
  return load_whisper(formats::open_whisper_checkpoint(hub::resolve_model(name, options.on_download)), options);
}

}  // namespace hearth::api
