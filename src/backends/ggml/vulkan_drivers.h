#pragma once

#include <map>
#include <string>

namespace hearth::ggml {

/// The name and version of each Vulkan device's driver, by the device's own name. Empty unless ggml has loaded Vulkan.
std::map<std::string, std::string> vulkan_drivers();

}  // namespace hearth::ggml
