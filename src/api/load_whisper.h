#pragma once

#include <string>

#include "hearth/model_options.h"
#include "speech/whisper.h"

namespace hearth::api {

speech::Whisper load_whisper(const formats::WhisperCheckpoint& checkpoint, const ModelOptions& options);

/// From a model's name to its graphs on a device.
speech::Whisper load_whisper(const std::string& name, const ModelOptions& options);

}  // namespace hearth::api
