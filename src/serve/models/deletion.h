#pragma once

#include "serve/core.h"

namespace hearth::serve {

/// Unloads a model, deletes it from the hub's cache, and forgets the name if it is a registered one. A model that is
/// not there is a Refusal with status 404.
void delete_downloaded_model(Core& core, const Model& model);

}  // namespace hearth::serve
