#pragma once

#include "formats/language/checkpoint.h"
#include "graph/graph.h"

namespace hearth::models {

/// A head is padded with zeros to whole tiles.
int padded_head_size(const formats::LanguageConfig& config);

/// Llama, Qwen2, Qwen3 or Gemma 3, with plain attention: tokens in, and the logits of the selected rows out.
graph::Graph build_decoder(const formats::LanguageCheckpoint& checkpoint);

}  // namespace hearth::models
