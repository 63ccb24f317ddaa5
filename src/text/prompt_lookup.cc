#include "text/prompt_lookup.h"

#include <algorithm>

namespace hearth::text {

std::span<const int> look_up_continuation(std::span<const int> tokens, int limit) {
  // Two tokens in a row recur by chance, as in "of the".
  constexpr int kMinMatch = 3;
  const int size = static_cast<int>(tokens.size());
  const int enough = limit + kMinMatch - 1;
  int best_length = kMinMatch - 1;
  int best_end = 0;
  for (int end = size - 1; end > 0 && best_length < enough; --end) {
    int length = 0;
    while (length < std::min(end, enough) && tokens[end - 1 - length] == tokens[size - 1 - length]) ++length;
    if (length <= best_length) continue;
    best_length = length;
    best_end = end;
  }
  return tokens.subspan(best_end, std::min(best_length - kMinMatch + 1, size - best_end));
}

}  // namespace hearth::text
