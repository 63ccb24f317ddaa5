#include "hub/resolve.h"

#include "base/caller.h"
#include "hub/model_name.h"
#include "hub/pull.h"

namespace hearth::hub {

std::filesystem::path resolve_model(const std::string& name, const ModelOptions& options) {
  if (auto path = local_model(name)) return *path;
  const Caller caller({}, options.on_warning);
  return pull_model(require_model_id(name), Reuse::if_whole, options.on_download);
}

}  // namespace hearth::hub
