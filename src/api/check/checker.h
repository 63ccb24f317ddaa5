#pragma once

#include <optional>

#include "api/check/trial.h"
#include "api/check/workloads.h"
#include "api/devices.h"

namespace hearth::api {

struct CheckResult {
  Trial trial;
  TrialOutput::End end = TrialOutput::End::finished;
  /// Why it failed. Empty if it passed.
  std::string problem;
  /// That of the worst row, as reference::worst_row_error() has it, if the trial finished.
  std::optional<double> error;
  double bound = 0;
  /// For each of the checker's runs, if the trial was timed and finished.
  std::vector<float> milliseconds;
};

/// Judges devices on one workload, by the interpreter's results. Making one takes some seconds.
class Checker {
 public:
  explicit Checker(const Workload& workload);

  const std::vector<std::string>& run_names() const { return run_names_; }
  /// It fills in the trial's workload and device.
  CheckResult check(const Device& device, Trial trial) const;

 private:
  const Workload& workload_;
  std::vector<std::string> run_names_;
  std::vector<reference::Result> expected_;
};

}  // namespace hearth::api
