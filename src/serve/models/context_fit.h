#pragma once

#include "formats/language/checkpoint.h"
#include "hearth/model_options.h"

namespace hearth::serve {

/// Bytes of the memory budget that a model could have.
struct MemoryRoom {
  /// If every model that is not pinned were unloaded.
  std::uint64_t at_most = 0;
  /// Beside all that are loaded.
  std::uint64_t free = 0;
};

/// The options with a context and a KV cache that fit the room, where they leave those open. `wanted` is the context
/// that a request asked for, or 0. If no useful context fits, the result does not fit either.
ModelOptions with_fitting_context(const formats::LanguageCheckpoint& checkpoint, const ModelOptions& options,
                                  int wanted, const MemoryRoom& room);

}  // namespace hearth::serve
