#pragma once

#include <cstdint>
#include <functional>

namespace hearth::serve {

/// Bytes of the memory budget that a model could have.
struct MemoryRoom {
  /// If every model that is not pinned were unloaded.
  std::uint64_t at_most = 0;
  /// Beside all that are loaded.
  std::uint64_t free = 0;
};

struct ContextWishes {
  /// What the model gets where memory is no concern.
  int usual = 0;
  /// What a request asked for, or 0.
  int wanted = 0;
};

struct FittedContext {
  int tokens = 0;
  /// The KV cache is to hold one context, with no more room for kept prefixes.
  bool is_tight = false;
};

/// If no useful context fits, the result does not fit either.
FittedContext fit_context(const ContextWishes& wishes, const MemoryRoom& room,
                          const std::function<std::uint64_t(const FittedContext&)>& memory_with);

}  // namespace hearth::serve
