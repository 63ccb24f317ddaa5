#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/arbiter.h"
#include "graph/backend.h"
#include "hearth/model_options.h"

namespace hearth::api {

struct MissingDevice {
  std::string name;
  /// Why, and what to do about it.
  std::string reason;
};

struct Device : graph::Device {
  /// Null for Hearth's own kernels.
  const graph::Backend* backend = nullptr;
  /// If "auto" chose it: the GPUs that it would have preferred, had they not failed.
  std::vector<MissingDevice> passed_over;

  std::unique_ptr<graph::Program> load(graph::Module module, ModelOptions options) const;
  /// As the CPU, openvino:cpu and the software devices are. They all share the CPU's arbiter.
  bool is_on_processor() const;
  Arbiter& arbiter() const;
};

/// `threads` is for its description. 0 is the default number.
Device cpu_device(int threads = 0);
/// Best first. Both functions load every back end.
std::vector<Device> usable_devices(int threads = 0);
std::vector<MissingDevice> missing_devices();

/// "auto" is the one that choose_speech_device() takes by default. A device that is absent is an OptionError that says
/// why.
Device find_device(const std::string& name);

/// Nothing if the device can do as the options ask.
std::optional<std::string> why_unsuited(const Device& device, const ModelOptions& options);

/// The device that the options name, or the best that suits them. An OptionError if it cannot do as they ask. "auto"
/// may first have to check a GPU, which takes some seconds. If it then takes the CPU instead, the options are not held
/// against that: see options_for_fallback().
Device choose_speech_device(const ModelOptions& options);
Device choose_language_device(const ModelOptions& options);

/// Throws OptionError for options that no model could be loaded with.
void check_model_options(const ModelOptions& options);

}  // namespace hearth::api
