#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/program.h"
#include "hearth/error.h"
#include "hearth/model_options.h"

namespace hearth::graph {

/// In the order in which they are preferred.
enum class DeviceKind {
  discrete_gpu,
  cpu,
  integrated_gpu,
  npu,
  /// Another library's kernels on the processor.
  foreign_cpu,
  /// Far too slow for anything but tests.
  software,
};

struct Device {
  /// Without ".0" for the first of its family.
  std::string name;
  std::string description;
  DeviceKind kind = DeviceKind::cpu;
  /// Its name and version. Empty where the library does not tell.
  std::string driver;
};

/// A device failed at work that was sound, so another device may well do it. The message starts with the device's name.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The name of the `index`th device of a family.
inline std::string device_name(const std::string& family, std::size_t index) {
  return index == 0 ? family : family + '.' + std::to_string(index);
}

/// What a module that is loaded on demand offers. It lasts as long as the process.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::vector<Device> devices() const = 0;
  /// `options.device` is the name of one of them.
  virtual std::unique_ptr<Program> load(Module module, const ModelOptions& options) const = 0;
};

}  // namespace hearth::graph

/// A module's one entry point. It gives null unless `version` is the module's own, since the types above may differ.
extern "C" [[gnu::visibility("default")]] const hearth::graph::Backend* hearth_backend(const char* version);
