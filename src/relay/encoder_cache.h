#pragma once

#include "hub/model_name.h"
#include "hub/resolve.h"

namespace hearth::relay {

/// Makes sure that an NPU's compiled encoder lies intact where whisper-server will look for it, which is beside
/// `checkpoint` in the hub's cache. One that is absent or damaged is fetched again.
void place_encoder_cache(const hub::ModelId& cache, const std::filesystem::path& checkpoint,
                         const hub::DownloadCallback& on_download);

}  // namespace hearth::relay
