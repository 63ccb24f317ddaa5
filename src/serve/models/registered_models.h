#pragma once

#include <map>
#include <optional>
#include <string>

#include "hub/model_name.h"

namespace hearth::serve {

// The names that Lemonade's clients give to models, in hearth/models.json of the user's config folder:
//   {"version": 1, "models": {"user.French": "org/repo:file"}}

constexpr std::string_view kRegisteredPrefix = "user.";

/// Leaves out what is damaged, with a warning.
std::map<std::string, hub::ModelId> registered_models();

/// Without a model, forgets the name.
void register_model(const std::string& name, const std::optional<hub::ModelId>& model);

}  // namespace hearth::serve
