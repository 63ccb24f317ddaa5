#include "api/check/checker.h"

#include <charconv>

#include "base/environment.h"
#include "base/fail.h"
#include "reference/comparison.h"

namespace hearth::api {
namespace {

/// Each is about twice the largest error that a sound device has shown, or more where that costs no sensitivity.
double bound_for(const Device& device, Precision precision) {
  switch (precision) {
    case Precision::int4:
      return 0.6;
    case Precision::int8:
      return 0.1;
    case Precision::f16:
      return 0.02;
    case Precision::f32:
      break;
  }
  // ggml's GPU kernels round their inputs to f16 in any case.
  const bool is_exact = device.kind == graph::DeviceKind::cpu || device.kind == graph::DeviceKind::foreign_cpu;
  return is_exact ? 1e-4 : 0.02;
}

std::chrono::seconds patience_for(const Device& device) {
  if (const auto chosen = environment_variable("HEARTH_CHECK_TIMEOUT")) {
    int seconds = 0;
    const char* end = chosen->data() + chosen->size();
    if (std::from_chars(chosen->data(), end, seconds).ptr != end || seconds <= 0)
      fail<OptionError>("HEARTH_CHECK_TIMEOUT is '{}', which is not a number of seconds above 0", *chosen);
    return std::chrono::seconds(seconds);
  }
  // A driver may first have to compile its kernels. A processor is only ever slow, and an emulated one very slow.
  return std::chrono::minutes(device.is_on_processor() ? 30 : 2);
}

/// Cuts a trial's values into results of the expected shapes. Nothing if their number is wrong.
std::optional<std::vector<reference::Result>> shaped_like(std::vector<reference::Result> results,
                                                          std::span<const float> values) {
  for (reference::Result& result : results) {
    std::vector<float>& own = result.values.values;
    if (values.size() < own.size()) return std::nullopt;
    std::ranges::copy(values.first(own.size()), own.begin());
    values = values.subspan(own.size());
  }
  if (!values.empty()) return std::nullopt;
  return results;
}

}  // namespace

Checker::Checker(const Workload& workload) : workload_(workload) {
  SeededCheckpoints checkpoints;
  const reference::Scenario scenario = workload.make(checkpoints, Precision::f32);
  for (const reference::Scenario::Run& run : scenario.runs) run_names_.push_back(run.name);
  expected_ = reference::interpret(scenario);
}

CheckResult Checker::check(const Device& device, Trial trial) const {
  trial.workload = workload_.name;
  trial.options.device = device.name;
  const TrialOutput output = run_trial(trial, patience_for(device));
  CheckResult result{.trial = trial,
                     .end = output.end,
                     .problem = output.problem,
                     .bound = bound_for(device, trial.options.precision),
                     .milliseconds = output.milliseconds};
  if (output.end != TrialOutput::End::finished) return result;
  const auto found = shaped_like(expected_, output.values);
  if (!found) fail("bin/hearth in {} is of another version of Hearth", installation_folder().string());
  const auto [error, where] = reference::worst_row_error(*found, expected_);
  result.error = error;
  if (error > result.bound) {
    result.problem = std::format("its results are wrong: an error of {:.2g} in {}'s '{}', where {} is allowed", error,
                                 workload_.name, where, result.bound);
  }
  return result;
}

}  // namespace hearth::api
