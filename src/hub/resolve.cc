#include "hub/resolve.h"

#include "hub/model_name.h"
#include "hub/pull.h"

namespace hearth::hub {

std::filesystem::path resolve_model(const std::string& name, const DownloadCallback& on_download) {
  if (auto path = local_model(name)) return *path;
  return pull_model(require_model_id(name), Reuse::if_whole, on_download);
}

}  // namespace hearth::hub
