#include "serve/models/language_device.h"

namespace hearth::serve {

std::string device_for_llama_backend(const relay::Manager& manager, const std::string& name) {
  if (name == "cpu") return name;
  std::string device = name.starts_with(relay::kLlamaPrefix) ? name : std::string(relay::kLlamaPrefix) + name;
  // This fails for one that could not be installed either.
  manager.is_installed(device);
  return device;
}

std::optional<std::string> llama_device_beside(const relay::Manager& manager, const std::string& speech_device) try {
  const std::string name = relay::backend_in(speech_device).value_or(speech_device);
  return name == "cpu" ? std::nullopt : std::optional(device_for_llama_backend(manager, name));
} catch (const OptionError&) {
  return std::nullopt;
}

std::string device_that_runs(const Model& model, const std::string& device) {
  const bool is_lacking = device == "cpu" && model.is_gguf() && !model.summary().unsupported.empty();
  return is_lacking ? std::string(relay::kLlamaPrefix) + device : device;
}

}  // namespace hearth::serve
