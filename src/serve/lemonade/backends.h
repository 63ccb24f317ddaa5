#pragma once

#include <array>
#include <string>
#include <string_view>

namespace hearth::serve {

/// Lemonade's name for running Whisper.
constexpr std::string_view kRecipe = "whispercpp";
constexpr std::string_view kLanguageRecipe = "llamacpp";

/// A value of "whispercpp_backend".
struct Backend {
  std::string_view name;
  /// Empty where Hearth has no such thing.
  std::string_view device;
  /// "cpu", "gpu" or "npu".
  std::string_view kind;

  /// Why it cannot be used on this machine. Empty if it can.
  std::string obstacle() const;
};

constexpr std::array<Backend, 5> kBackends = {{
    {"cpu", "cpu", "cpu"},
    {"vulkan", "vulkan", "gpu"},
    {"npu", "openvino:npu", "npu"},
    {"rocm", "", "gpu"},
    {"metal", "", "gpu"},
}};

/// The device for a back end's name. Refuses one that cannot be used, and says why.
std::string device_for_backend(const std::string& name, const std::string& field);

const Backend& backend_of_device(std::string_view device);

}  // namespace hearth::serve
