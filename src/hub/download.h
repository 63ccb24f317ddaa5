#pragma once

#include <filesystem>

#include "hub/http.h"
#include "hub/resolve.h"

namespace hearth::hub {

struct Download {
  std::string label;
  std::uint64_t size = 0;
  /// If empty, only the size is checked.
  std::string digest;
  /// Makes one ranged_get().
  std::function<void(std::uint64_t first_byte, const Sink&)> read;
};

/// Fetches a file into `target`.incomplete, going on from whatever is there, and renames it once its size and digest
/// are right. The caller holds the file's lock.
void download(const Download& file, const std::filesystem::path& target, const DownloadCallback& on_download);

}  // namespace hearth::hub
