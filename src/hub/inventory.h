#pragma once

#include <vector>

#include "hub/cached_repository.h"

namespace hearth::hub {

/// The models that are whole in the cache, whichever client put them there, in the order of their ids.
std::vector<CachedModel> list_models();

/// Deletes a model from the cache, whole or not. Fails if none of it is there.
void remove_model(const ModelId& model);

}  // namespace hearth::hub
