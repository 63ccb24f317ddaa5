#include "serve/models/deletion.h"

#include "base/derived_cache.h"
#include "hub/inventory.h"
#include "serve/models/registered_models.h"

namespace hearth::serve {

void delete_downloaded_model(Core& core, const Model& model) {
  if (!model.id)
    refuse({422, "not_deletable"}, "the model '{}' was not downloaded by Hearth, so it is left alone", model.name);
  const bool is_registered = model.name.starts_with(kRegisteredPrefix);
  if (!model.size() && !is_registered) refuse({404, "model_not_found"}, "the model '{}' is not downloaded", model.name);
  // Files that another name also stands for stay until that one is deleted too.
  const auto registered = registered_models();
  const auto names = std::ranges::count(registered, *model.id, [](const auto& entry) { return entry.second; });
  const bool is_shared = is_registered && (names > 1 || hub::display_name(*model.id) != model.id->text());
  if (!is_shared) {
    core.models.unload(model);
    if (model.size()) hub::remove_model(*model.id);
    prune_derived_cache();
  }
  if (is_registered) register_model(model.name, std::nullopt);
}

}  // namespace hearth::serve
