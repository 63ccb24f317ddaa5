#pragma once

#include "relay/install.h"
#include "relay/managed_llama.h"
#include "relay/managed_whisper.h"

namespace hearth::relay {

/// The name of a build of whisper-server follows this in the name of a device.
constexpr std::string_view kDevicePrefix = "whispercpp:";

/// The managed back end that a device's name stands for, if any.
inline std::optional<std::string> backend_in(const std::string& device) {
  if (device.starts_with(kLlamaPrefix)) return device;
  return device.starts_with(kDevicePrefix) ? std::optional(device.substr(kDevicePrefix.size())) : std::nullopt;
}

struct Settings {
  std::filesystem::path backends_file;
  /// Each is NAME=PATH.
  std::vector<std::string> binaries;
  bool allows_unverified = false;
};

/// The builds of whisper-server and llama-server that can be run. Wherever a back end cannot be, that is an OptionError
/// that says why.
class Manager {
 public:
  Manager(const Settings& settings, std::function<void(const std::string&)> on_death);

  const std::map<std::string, Backend>& backends() const { return catalog_.backends; }
  const Backend& backend(const std::string& name) const;
  bool has_own_binary(const std::string& name) const { return binaries_.contains(name); }
  /// Whether a ggml file is known that stands for this model.
  bool has_model(const hub::ModelId& id) const { return catalog_.model(id).has_value(); }
  bool is_installed(const std::string& name) const;

  std::filesystem::path install(const std::string& name, bool again, const hub::DownloadCallback& on_download) const;
  /// Installs the back end, and fetches and verifies all that the model needs. `path` is for one that is not on the
  /// hub.
  std::unique_ptr<ManagedWhisper> prepare(const std::string& name, const std::optional<hub::ModelId>& id,
                                          const std::filesystem::path& path, int threads,
                                          const hub::DownloadCallback& on_download) const;
  /// Installs the back end, and fails if it is for a GPU and finds none. The launch has yet to get its model.
  ManagedLlama::Launch prepare_llama(const std::string& name, int threads,
                                     const hub::DownloadCallback& on_download) const;

 private:
  Child::Options child_options(const Backend& backend, const std::filesystem::path& program) const;

  Catalog catalog_;
  bool allows_unverified_;
  std::function<void(const std::string&)> on_death_;
  std::map<std::string, std::filesystem::path> binaries_;
  /// Of the exclusive back ends.
  std::map<std::string, std::shared_ptr<Seat>> seats_;
};

}  // namespace hearth::relay
