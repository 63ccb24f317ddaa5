#pragma once

#include <span>
#include <vector>

#include "speech/guided_search.h"

namespace hearth::speech {

/// The durations that a search should try, from a TDT's logits for the durations in `frames`.
std::vector<GuidedSearch::Duration> likely_durations(std::span<const float> logits, std::span<const int> frames);

}  // namespace hearth::speech
