#include "serve/models/context_fit.h"

#include <algorithm>

#include "api/load_language_model.h"

namespace hearth::serve {

ModelOptions with_fitting_context(const formats::LanguageCheckpoint& checkpoint, const ModelOptions& options,
                                  int wanted, const MemoryRoom& room) {
  constexpr int kStep = 1024;
  // A context shrinks this far to spare other models, and only then are they unloaded for it.
  constexpr int kComfortable = 4096;
  if (options.context_length > 0) return options;
  const int usual = api::context_length(checkpoint.config, options);
  wanted = std::min(wanted, checkpoint.config.context_length);

  ModelOptions fitted = options;
  const auto fits = [&](int context, std::uint64_t bytes) {
    fitted.context_length = context;
    return api::expected_memory(checkpoint, fitted) <= bytes;
  };
  if (fits(std::max(usual, wanted), room.at_most)) return fitted;

  // From here on the KV cache holds one context, with no more room for kept prefixes.
  fitted.cache_tokens = std::max(options.cache_tokens, 1);
  int context = wanted > 0 ? wanted : usual;
  while (wanted <= 0 && context > kComfortable && !fits(context, room.free)) context = (context - 1) / kStep * kStep;
  while (!fits(context, room.at_most) && context > kStep) context = (context - 1) / kStep * kStep;
  return fitted;
}

}  // namespace hearth::serve
