#include "relay/encoder_cache.h"

#include "base/fail.h"
#include "hub/pull.h"
#include "hub/settings.h"

namespace hearth::relay {

void place_encoder_cache(const hub::ModelId& cache, const std::filesystem::path& checkpoint,
                         const hub::DownloadCallback& on_download) {
  namespace fs = std::filesystem;
  const fs::path place = checkpoint.parent_path() / (checkpoint.stem().string() + "-encoder-vitisai.rai");
  try {
    const fs::path verified = fs::canonical(hub::pull_model(cache, hub::Reuse::if_intact, on_download));
    std::error_code absent;
    if (fs::equivalent(verified, place, absent)) return;
    // A hard link, since a symbolic one would dangle in this repository once the other is removed.
    fs::remove(place);
    fs::create_hard_link(verified, place);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::runtime_error& error) {
    fail("the NPU needs {}, from {}/{}: {}", place.string(), hub::network_settings().endpoint, cache.repository,
         error.what());
  }
}

}  // namespace hearth::relay
