#pragma once

#include <filesystem>

#include "hub/remote_repository.h"
#include "hub/resolve.h"

namespace hearth::hub {

/// Fetches a file into `target`.incomplete, going on from whatever is there, and renames it once its size and digest
/// are right. The caller holds the file's lock.
void download(RemoteRepository& remote, const RemoteFile& file, const std::filesystem::path& target,
              const DownloadCallback& on_download);

}  // namespace hearth::hub
