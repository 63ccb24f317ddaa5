#include "serve/lemonade/backends.h"

#include <algorithm>

#include "api/devices.h"
#include "serve/refusal.h"

namespace hearth::serve {

std::string Backend::obstacle() const try {
  if (device.empty()) return std::format("Hearth has no {} back end", name);
  api::choose_device(std::string(device));
  return "";
} catch (const OptionError& error) {
  return error.what();
}

std::string device_for_backend(const std::string& name, const std::string& field) {
  const Fault fault{400, "backend_not_supported", field};
  const auto found = std::ranges::find(kBackends, name, &Backend::name);
  if (found == kBackends.end())
    refuse(fault, "unknown back end '{}': there are cpu, vulkan, npu, rocm and metal", name);
  if (const std::string why = found->obstacle(); !why.empty())
    refuse(fault, "the {} back end cannot be used: {}", name, why);
  return api::choose_device(std::string(found->device)).name;
}

const Backend& backend_of_device(std::string_view device) {
  const auto found = std::ranges::find(kBackends, device, &Backend::device);
  return found == kBackends.end() ? kBackends.front() : *found;
}

}  // namespace hearth::serve
