#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "hearth/model_options.h"

namespace hearth::hub {

using DownloadCallback = std::function<void(const DownloadProgress&)>;

/// The folder or file that a model name stands for, downloaded first if it is not in the cache.
std::filesystem::path resolve_model(const std::string& name, const ModelOptions& options);

}  // namespace hearth::hub
