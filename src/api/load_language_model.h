#pragma once

#include "hearth/model_options.h"
#include "text/engine.h"

namespace hearth::api {

/// The model's graph with paged attention, and the cache that the options call for.
graph::Module language_module(const formats::LanguageCheckpoint& checkpoint, const ModelOptions& options);

text::Model load_language_model(const formats::LanguageCheckpoint& checkpoint, const ModelOptions& options);
text::Model load_language_model(const std::string& name, const ModelOptions& options);

/// The context that the options give this model.
int context_length(const formats::LanguageConfig& config, const ModelOptions& options);

/// Bytes that an engine takes with its cache full.
std::uint64_t expected_memory(const formats::LanguageCheckpoint& checkpoint, const ModelOptions& options);

}  // namespace hearth::api
