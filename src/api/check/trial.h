#pragma once

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "hearth/model_options.h"

namespace hearth::api {

/// One workload on one device.
struct Trial {
  std::string workload;
  /// The device, its precision, threads and static shapes, and where warnings go.
  ModelOptions options;
  /// For the CPU, and otherwise empty.
  std::string instruction_set;
  bool is_timed = false;
};

struct TrialOutput {
  enum class End { finished, refused, crashed, hung };

  End end = End::finished;
  /// What happened, unless it finished.
  std::string problem;
  /// The rows of every output of every run, end to end.
  std::vector<float> values;
  /// For each run, if the trial is timed.
  std::vector<float> milliseconds;
};

/// Runs the trial in a child, so that a driver that crashes or hangs takes only that down. The child is bin/hearth of
/// this installation. Where there is none that runs, it says so to `on_warning` once, and runs the trial in this
/// process.
TrialOutput run_trial(const Trial& trial, std::chrono::seconds patience);

/// The program's first argument when it is such a child.
constexpr std::string_view kTrialCommand = "--run-trial";
/// The child's side. It takes the other arguments.
[[noreturn]] void serve_trial(std::span<char*> arguments);

}  // namespace hearth::api
