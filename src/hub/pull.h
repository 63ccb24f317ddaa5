#pragma once

#include <filesystem>

#include "hub/model_name.h"
#include "hub/resolve.h"

namespace hearth::hub {

/// What it takes for a cached model to be used without asking the hub.
enum class Reuse {
  if_whole,   ///< All its files are there. Damaged weights are an error.
  if_intact,  ///< They also have the digests that the cache recorded.
  never,      ///< Ask for the newest commit. Files that have not changed are still kept.
};

/// Gets a model into the cache, and returns its folder or file there.
std::filesystem::path pull_model(const ModelId& model, Reuse reuse, const DownloadCallback& on_download);

}  // namespace hearth::hub
