#pragma once

#include <string>

#include "base/fail.h"
#include "graph/backend.h"

namespace hearth::feed {

/// An Error that names the device and the operation, if the module has one that the tensor libraries' back ends lack.
void check_supported(const graph::Module& module, const std::string& device);

/// Turns a library's own exceptions into a DeviceError that names the device.
template <typename Work>
auto on_device(const std::string& device, const Work& work) try {
  return work();
} catch (const Error&) {
  throw;
} catch (const std::runtime_error& error) {
  fail<graph::DeviceError>("{}: {}", device, error.what());
}

}  // namespace hearth::feed
