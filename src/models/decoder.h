#pragma once

#include "formats/language/checkpoint.h"
#include "graph/graph.h"
#include "models/input_names.h"

namespace hearth::models {

/// Optional: 1 for the rows of an image, and 0 for text. See graph::Mask::Groups.
constexpr const char* kTokenTypes = "token_type_ids";

/// Llama, Qwen2, Qwen3 or Gemma 3, without a KV cache. It takes kTokens, and gives the logits of kSelectedRows. An
/// image's embeddings come as kReplacements. An attention mask that Hearth does not know is an Error.
graph::Graph build_decoder(const formats::LanguageCheckpoint& checkpoint);

}  // namespace hearth::models
