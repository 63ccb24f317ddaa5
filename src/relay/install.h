#pragma once

#include "hub/resolve.h"
#include "relay/catalog.h"

namespace hearth::relay {

/// The server of this machine's asset, if that has been installed.
std::optional<std::filesystem::path> installed_server(const Backend& backend);

struct InstallOptions {
  /// The operator's consent to a release that has no digest, pinned or published.
  bool allows_unverified = false;
  bool again = false;
  hub::DownloadCallback on_download;
};

/// Downloads, verifies and unpacks it if need be. It appears whole or not at all.
std::filesystem::path install_server(const Backend& backend, const InstallOptions& options);

}  // namespace hearth::relay
