#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/arbiter.h"
#include "graph/backend.h"
#include "hearth/model_options.h"

namespace hearth::api {

struct Device : graph::Device {
  /// Null for Hearth's own kernels.
  const graph::Backend* backend = nullptr;

  std::unique_ptr<graph::Program> load(graph::Module module, ModelOptions options) const;
  /// Devices that compute on the processor, such as openvino:cpu, all share the CPU's arbiter.
  Arbiter& arbiter() const;
};

struct MissingDevice {
  std::string name;
  /// Why, and what to install.
  std::string reason;
};

Device cpu_device();
/// Best first. Both functions load every back end.
std::vector<Device> usable_devices();
std::vector<MissingDevice> missing_devices();

/// "auto" is the best one. A device that is absent is an OptionError that says why.
Device find_device(const std::string& name);

/// The device that the options name, or the best that suits them. An OptionError if it cannot do as they ask.
Device choose_speech_device(const ModelOptions& options);
Device choose_language_device(const ModelOptions& options);

/// Throws OptionError for options that no model could be loaded with.
void check_model_options(const ModelOptions& options);

}  // namespace hearth::api
