#pragma once

#include <span>
#include <string_view>

#include "api/check/seeded_checkpoints.h"
#include "hearth/model_options.h"
#include "reference/scenario.h"

namespace hearth::api {

/// A layer or two of a real model's shapes, with seeded weights, and the kinds of run that its scheduler makes.
struct Workload {
  std::string_view name;
  std::string_view description;
  /// Only the CPU runs the others.
  bool is_speech;
  /// The checkpoints must outlive the scenario. Each of its runs has a name.
  reference::Scenario (*make)(SeededCheckpoints& checkpoints, Precision precision);
};

std::span<const Workload> workloads();

}  // namespace hearth::api
