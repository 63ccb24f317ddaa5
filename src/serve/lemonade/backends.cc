#include "serve/lemonade/backends.h"

#include "api/devices.h"
#include "base/fail.h"
#include "serve/models/language_device.h"
#include "serve/refusal.h"

namespace hearth::serve {
namespace {

/// Lemonade's other names are those of Hearth's devices.
constexpr std::string_view kIntelNpu = "openvino:npu";

std::string managed_device(const relay::Manager& manager, const std::string& name) {
  // This fails for one that could not be installed either.
  manager.is_installed(name);
  return std::string(relay::kDevicePrefix) + name;
}

std::string speech_device(const relay::Manager& manager, const std::string& name) {
  if (const auto managed = relay::backend_in(name)) return managed_device(manager, *managed);
  if (manager.has_own_binary(name)) return managed_device(manager, name);
  try {
    return api::find_device(name == "npu" ? std::string(kIntelNpu) : name).name;
  } catch (const OptionError& absent) {
    try {
      return managed_device(manager, name);
    } catch (const OptionError& error) {
      fail<OptionError>("{}. Besides, {}", error.what(), absent.what());
    }
  }
}

}  // namespace

std::string device_for_backend(const relay::Manager& manager, const std::string& name, hub::ModelKind kind,
                               const std::string& field) try {
  if (kind == hub::ModelKind::language) return device_for_llama_backend(manager, name);
  if (name.find(relay::kLlamaPrefix) != std::string::npos) fail<OptionError>("it runs only language models");
  return speech_device(manager, name);
} catch (const OptionError& error) {
  refuse({400, "backend_not_supported", field}, "the {} back end cannot be used: {}", name, error.what());
}

BackendLabel backend_of_device(const relay::Manager& manager, const std::string& device) {
  if (const auto managed = relay::backend_in(device))
    return {managed->substr(managed->find(':') + 1), manager.backend(*managed).kind};
  if (device.starts_with(kIntelNpu)) return {"npu", "npu"};
  return {device, device.ends_with("cpu") ? "cpu" : "gpu"};
}

std::string engine_of_device(const std::string& device) {
  return device.starts_with(relay::kLlamaPrefix) ? "llama-server"
         : relay::backend_in(device)             ? "whisper-server"
                                                 : "hearth";
}

}  // namespace hearth::serve
