#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace hearth::hub {

// These read the same environment variables as the hub's Python client.

std::filesystem::path cache_root();
bool is_offline();

struct NetworkSettings {
  /// With no slash at the end.
  std::string endpoint;
  /// Empty for none.
  std::string token;
  /// Empty for libcurl's own.
  std::string certificate_bundle;
  /// How long the hub may stay silent, when asked about a file and when sending one.
  std::chrono::seconds metadata_timeout;
  std::chrono::seconds download_timeout;
};

NetworkSettings network_settings();

}  // namespace hearth::hub
