#pragma once

#include <chrono>

#include "serve/fields.h"

namespace hearth::serve {

/// Stands for a negative `keep_alive`. It is short enough to add to a time.
constexpr std::chrono::seconds kForEver = std::chrono::years(100);

/// Seconds, or a duration as Go spells it, such as "1h30m".
std::optional<std::chrono::seconds> read_keep_alive(const Fields& fields);

}  // namespace hearth::serve
