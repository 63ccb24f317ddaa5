#pragma once

#include <span>

namespace hearth::text {

/// Prompt lookup: guesses how `tokens` go on, from what followed the longest earlier occurrence of their ending. A
/// longer match gives a longer guess, of at most `limit` tokens, since each wrong token wastes a row of arithmetic.
std::span<const int> look_up_continuation(std::span<const int> tokens, int limit);

}  // namespace hearth::text
