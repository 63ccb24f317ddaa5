#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "hearth/model_options.h"
#include "hearth/reply.h"
#include "home_assistant/command_source.h"
#include "relay/manager.h"

namespace hearth::serve {

constexpr std::uint64_t kMegabyte = 1'000'000;
constexpr int kDefaultWyomingPort = 10300;

/// `hearth serve --help` says what each one does.
struct Settings {
  std::vector<std::string> models;
  std::vector<std::filesystem::path> model_folders;
  ModelOptions model_options;
  std::optional<Precision> chat_precision;
  /// Empty follows the device.
  std::string llamacpp_backend;
  ImageDetail image_detail = ImageDetail::automatic;
  relay::Settings backends;

  std::string host = "127.0.0.1";
  int port = 13305;
  std::string api_key;
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> allowed_origins;
  bool allows_image_urls = false;

  bool wyoming = true;
  std::string wyoming_host;
  int wyoming_port = kDefaultWyomingPort;
  bool zeroconf = true;
  std::string language;
  std::vector<std::string> names;
  home_assistant::CommandSettings commands;

  /// 0 is three quarters of the usable memory.
  std::uint64_t memory_budget = 0;
  std::chrono::seconds idle_unload{600};
  int max_requests = 64;
  int max_connections = 256;
  std::uint64_t max_upload_bytes = 4000 * kMegabyte;
  std::chrono::seconds max_audio = std::chrono::hours(24);
  std::chrono::seconds idle_timeout{60};
  std::chrono::seconds drain_timeout{30};
};

/// A JSON body, the fields of a form, or a Wyoming event's header or data.
constexpr std::size_t kMaxTextBytes = 1 << 20;
/// All of one request's image files.
constexpr std::size_t kMaxImageBytes = 48 << 20;
/// A WebSocket message, or a Wyoming event's payload.
constexpr std::size_t kMaxFrameBytes = 16 << 20;

}  // namespace hearth::serve
