#pragma once

#include "api/speech_engine.h"

namespace hearth::api {

/// Parakeet's loader, for open_recognizer() and expected_traits().
std::unique_ptr<speech::Recognizer> open_parakeet_recognizer(const std::filesystem::path& path,
                                                             const ModelOptions& options, const ReserveMemory& reserve);
speech::RecognizerTraits expected_parakeet_traits(std::string_view name);

}  // namespace hearth::api
