#include "serve/models/context_fit.h"

#include <algorithm>

namespace hearth::serve {

FittedContext fit_context(const ContextWishes& wishes, const MemoryRoom& room,
                          const std::function<std::uint64_t(const FittedContext&)>& memory_with) {
  constexpr int kStep = 1024;
  // A context shrinks this far to spare other models, and only then are they unloaded for it.
  constexpr int kComfortable = 4096;
  if (const FittedContext whole{std::max(wishes.usual, wishes.wanted)}; memory_with(whole) <= room.at_most)
    return whole;
  FittedContext context{wishes.wanted > 0 ? wishes.wanted : wishes.usual, true};
  const auto shrink_to_fit = [&](std::uint64_t bytes, int least) {
    while (context.tokens > least && memory_with(context) > bytes)
      context.tokens = (context.tokens - 1) / kStep * kStep;
  };
  if (wishes.wanted <= 0) shrink_to_fit(room.free, kComfortable);
  shrink_to_fit(room.at_most, kStep);
  return context;
}

}  // namespace hearth::serve
