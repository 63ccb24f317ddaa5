#pragma once

#include <string>
#include <string_view>

#include "hub/model_files.h"
#include "relay/manager.h"

namespace hearth::serve {

/// Lemonade's name for running Whisper.
constexpr std::string_view kRecipe = "whispercpp";
constexpr std::string_view kLanguageRecipe = "llamacpp";

/// The device for a value of "whispercpp_backend" or "llamacpp_backend": the operator's own binary, else Hearth's own
/// engine, else a published server. A device's name is a value too. Refuses one that cannot be used, and says
/// why.
std::string device_for_backend(const relay::Manager& manager, const std::string& name, hub::ModelKind kind,
                               const std::string& field);

struct BackendLabel {
  std::string name;
  /// "cpu", "gpu" or "npu".
  std::string kind;
};

BackendLabel backend_of_device(const relay::Manager& manager, const std::string& device);
/// "hearth", or the program that runs as a child.
std::string engine_of_device(const std::string& device);

}  // namespace hearth::serve
