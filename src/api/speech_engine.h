#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "formats/model_types.h"
#include "graph/program.h"
#include "hearth/model_options.h"
#include "speech/recognizer.h"

namespace hearth::api {

/// Is told the bytes that a model will take on a long recording, once its files have been found sound and before it is
/// loaded. It may throw to refuse. It may be empty.
using ReserveMemory = std::function<void(std::uint64_t)>;

/// Loads a speech model of any type from its folder or file.
std::unique_ptr<speech::Recognizer> open_recognizer(const std::filesystem::path& path, const ModelOptions& options,
                                                    const ReserveMemory& reserve = {});
/// The same for any name that SpeechModel::load() takes. Downloads the model if need be.
std::unique_ptr<speech::Recognizer> load_recognizer(const std::string& name, const ModelOptions& options);

/// The likely traits of a model that is not loaded. `type` is null if it is not known.
speech::RecognizerTraits expected_traits(const formats::ModelType* type, std::string_view name);

/// Silero VAD. It is too small to gain from a device or from threads, so it runs on its caller's thread.
const graph::Program& voice_activity_model();

}  // namespace hearth::api
