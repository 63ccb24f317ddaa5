#pragma once

#include "api/devices.h"
#include "api/speech_engine.h"
#include "speech/chunk_recognizer.h"

namespace hearth::api {

/// Parakeet's loader, for open_recognizer() and expected_traits().
std::unique_ptr<speech::ChunkRecognizer> open_parakeet_recognizer(const std::filesystem::path& path,
                                                                  const Device& device, const ModelOptions& options,
                                                                  const ReserveMemory& reserve);
speech::RecognizerTraits expected_parakeet_traits(std::string_view name);

}  // namespace hearth::api
