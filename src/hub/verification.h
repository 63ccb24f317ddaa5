#pragma once

#include "hub/cached_repository.h"

namespace hearth::hub {

/// Fails if a file of weights lacks the digest that the cache recorded. Damaged weights would give nonsense and no
/// error. Each file is read for this once, and again when it has changed or its packed weights have been deleted.
void verify_weights(const CachedModel& model);

}  // namespace hearth::hub
