#pragma once

#include <string_view>

namespace hearth::speech {

/// No other break costs this little.
constexpr double kBreakAfterSentence = 0;

/// How much a break between two words hurts the sense. The end of a sentence is best, then that of a clause, then the
/// place before a conjunction or a preposition. The worst are within a name, and between a number and its unit.
/// `language` is a code, or empty.
double break_cost(std::string_view before, std::string_view after, std::string_view language);

}  // namespace hearth::speech
