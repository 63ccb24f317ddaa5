#pragma once

#include "relay/manager.h"
#include "serve/models/model.h"

// Which engine runs a language model: Hearth's own, whose device is "cpu", or a llama-server, as in "llamacpp:vulkan".

namespace hearth::serve {

/// The device for a value of "llamacpp_backend". One that the machine cannot have is an OptionError.
std::string device_for_llama_backend(const relay::Manager& manager, const std::string& name);

/// The llama-server for the GPU that a speech device is on, if there is one to be had.
std::optional<std::string> llama_device_beside(const relay::Manager& manager, const std::string& speech_device);

/// Where a model goes that is asked for on `device`. One that Hearth's own engine lacks goes to llama-server.
std::string device_that_runs(const Model& model, const std::string& device);

}  // namespace hearth::serve
