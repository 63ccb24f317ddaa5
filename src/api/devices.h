#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/program.h"
#include "hearth/model_options.h"

namespace hearth::api {

struct Device {
  std::string name;
  std::string description;
  std::unique_ptr<graph::Program> (*load)(graph::Module, const ModelOptions&);
};

/// Best first.
std::vector<Device> usable_devices();

/// "auto" is the best one. A device that is absent is an OptionError.
Device choose_device(const std::string& name);

/// An OptionError for any that no model could be loaded with.
void check_model_options(const ModelOptions& options);

std::string_view precision_name(Precision precision);

}  // namespace hearth::api
