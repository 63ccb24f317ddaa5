#pragma once

#include "api/devices.h"
#include "api/speech_engine.h"
#include "speech/chunk_recognizer.h"
#include "speech/whisper/whisper.h"

namespace hearth::api {

/// Whisper's loader, for open_recognizer() and expected_traits().
std::unique_ptr<speech::ChunkRecognizer> open_whisper_recognizer(const std::filesystem::path& path,
                                                                 const Device& device, const ModelOptions& options,
                                                                 const ReserveMemory& reserve);
speech::RecognizerTraits expected_whisper_traits(std::string_view name);

/// Only the model's graphs on a device, for tools that run them directly.
speech::Whisper load_whisper(const std::string& name, const ModelOptions& options);

}  // namespace hearth::api
