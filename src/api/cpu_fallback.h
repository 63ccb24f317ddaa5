#pragma once

#include <functional>
#include <memory>

#include "api/devices.h"
#include "speech/chunk_recognizer.h"

namespace hearth::api {

using LoadOnDevice = std::function<std::unique_ptr<speech::ChunkRecognizer>(const Device&, const ModelOptions&)>;

/// The options without what only a GPU has. It tells `on_warning` what it changes.
ModelOptions options_for_fallback(ModelOptions options);

/// Loads a model on the GPU that "auto" chose. If that fails, now or later, it tells `on_warning` and loads the model
/// on the CPU, where the chunks that were in flight are heard again.
std::unique_ptr<speech::Recognizer> load_with_cpu_fallback(const Device& gpu, const ModelOptions& options,
                                                           const LoadOnDevice& load);

}  // namespace hearth::api
