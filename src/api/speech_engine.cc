#include "api/speech_engine.h"

#include "api/cpu_fallback.h"
#include "api/devices.h"
#include "api/load_parakeet.h"
#include "api/load_whisper.h"
#include "backends/cpu/cpu_backend.h"
#include "base/fail.h"
#include "hub/model_files.h"
#include "hub/resolve.h"
#include "models/silero_vad.h"

namespace hearth::api {
namespace {

struct SpeechLoader {
  std::unique_ptr<speech::ChunkRecognizer> (*open)(const std::filesystem::path&, const Device&, const ModelOptions&,
                                                   const ReserveMemory&);
  speech::RecognizerTraits (*expected_traits)(std::string_view name);
};

/// Files of no known type go to Whisper's loader, which says what they are instead.
SpeechLoader speech_loader(const formats::ModelType* type) {
  switch (type != nullptr ? type->loader : formats::Loader::whisper) {
    case formats::Loader::whisper:
      return {open_whisper_recognizer, expected_whisper_traits};
    case formats::Loader::parakeet:
      return {open_parakeet_recognizer, expected_parakeet_traits};
    case formats::Loader::language_model:
      break;
  }
  fail("a model of type '{}' is not a speech model", type->name);
}

}  // namespace

std::unique_ptr<speech::Recognizer> open_recognizer(const std::filesystem::path& path, const ModelOptions& options,
                                                    const ReserveMemory& reserve) {
  const std::string name = hub::model_type_name(path);
  const formats::ModelType* type = formats::find_model_type(name);
  if (!name.empty() && (type == nullptr || type->kind != formats::ModelKind::speech)) {
    fail("{}: the model's type is \"{}\", and Hearth's speech models are of type {}", path.string(), name,
         formats::model_type_names(formats::ModelKind::speech));
  }
  const auto open = speech_loader(type).open;
  const Device device = choose_speech_device(options);
  for (const auto& [gpu, reason] : device.passed_over) {
    if (options.on_warning) options.on_warning(std::format("not using {}, since {}", gpu, reason));
  }
  if (device.backend == nullptr) return open(path, device, options_for_fallback(options), reserve);
  if (options.device != "auto") return open(path, device, options, reserve);
  // The memory is reserved once, by the load on the GPU. `reserve` may be gone by the time of a second load.
  return load_with_cpu_fallback(device, options, [=](const Device& target, const ModelOptions& given) {
    return open(path, target, given, target.backend != nullptr ? reserve : ReserveMemory());
  });
}

std::unique_ptr<speech::Recognizer> load_recognizer(const std::string& name, const ModelOptions& options) {
  // A wrong option should not wait for a download.
  check_model_options(options);
  choose_speech_device(options);
  return open_recognizer(hub::resolve_model(name, options), options);
}

speech::RecognizerTraits expected_traits(const formats::ModelType* type, std::string_view name) {
  return speech_loader(type).expected_traits(name);
}

const graph::Program& voice_activity_model() {
  static const auto model = cpu::load(models::build_silero_vad(), {.precision = Precision::f32, .threads = 1});
  return *model;
}

}  // namespace hearth::api
