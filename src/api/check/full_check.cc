#include "api/check/full_check.h"

#include <map>
#include <set>

#include "api/check/trust.h"
#include "backends/cpu/cpu_backend.h"
#include "base/environment.h"
#include "base/fail.h"
#include "base/machine.h"
#include "base/text.h"

namespace hearth::api {
namespace {

/// 1, 2, 4 and so on, and then `max`.
std::vector<int> thread_counts_up_to(int max) {
  std::vector<int> counts;
  for (int threads = 1; threads < max; threads *= 2) counts.push_back(threads);
  counts.push_back(max);
  return counts;
}

}  // namespace

FullCheck::FullCheck(CheckSettings settings)
    : settings_(std::move(settings)),
      instruction_sets_(environment_variable("HEARTH_ISA") ? std::vector{cpu::instruction_set_name()}
                                                           : cpu::instruction_set_names()) {
  ModelOptions& options = settings_.options;
  check_model_options(options);
  if (options.threads == 0) options.threads = default_thread_count();
  if (options.device != "auto") {
    for (const std::string& name : list_items(options.device)) {
      ModelOptions named = options;
      named.device = name;
      devices_.push_back(choose_speech_device(named));
    }
  } else {
    for (const Device& device : usable_devices(options.threads)) {
      std::optional<std::string> reason = why_unsuited(device, options);
      if (device.kind == graph::DeviceKind::software) reason = "it is only for tests, and slow: name it in --device";
      reason ? left_out_.push_back({device.name, *reason}) : devices_.push_back(device);
    }
    missing_ = missing_devices();
  }
  if (devices_.empty()) fail<OptionError>("no device has these options");
}

void FullCheck::run(const std::function<void(const Workload&, const std::vector<std::string>&)>& on_workload,
                    const std::function<void(const CheckResult&)>& on_result) const {
  std::map<std::pair<const Device*, Precision>, std::vector<CheckResult>> gpu_results;
  // Each further trial would take as long to give up on.
  std::set<std::pair<const Device*, std::string>> hung;
  for (const Workload& workload : workloads()) {
    const auto runs_it = [&](const Device& device) { return workload.is_speech || device.backend == nullptr; };
    if (std::ranges::none_of(devices_, runs_it)) continue;
    const Checker checker(workload);
    on_workload(workload, checker.run_names());
    for (const Device& device : devices_) {
      if (!runs_it(device)) continue;
      for (Trial& trial : trials_of(device)) {
        trial.workload = workload.name;
        const CheckResult result = hung.contains({&device, trial.instruction_set})
                                       ? CheckResult{trial, TrialOutput::End::hung, "it hung in an earlier trial"}
                                       : checker.check(device, trial);
        if (result.end == TrialOutput::End::hung) hung.emplace(&device, trial.instruction_set);
        if (device.kind == graph::DeviceKind::discrete_gpu)
          gpu_results[{&device, trial.options.precision}].push_back(result);
        on_result(result);
      }
    }
  }
  for (const auto& [gpu_and_precision, results] : gpu_results) remember_verdict(*gpu_and_precision.first, results);
}

/// The settings' own precision is tried at every thread count, and the others only at the highest.
std::vector<Trial> FullCheck::trials_of(const Device& device) const {
  const ModelOptions& asked = settings_.options;
  const bool uses_threads = device.kind == graph::DeviceKind::cpu || device.kind == graph::DeviceKind::foreign_cpu;
  std::vector<Trial> trials;
  for (const std::string& set : device.backend == nullptr ? instruction_sets_ : std::vector<std::string>(1)) {
    for (const Precision precision : {Precision::int8, Precision::int4, Precision::f16, Precision::f32}) {
      Trial trial{.options = asked, .instruction_set = set, .is_timed = true};
      trial.options.device = device.name;
      trial.options.precision = precision;
      const bool is_asked = precision == asked.precision;
      if ((settings_.has_one_precision && !is_asked) || why_unsuited(device, trial.options)) continue;
      for (const int threads :
           is_asked&& uses_threads ? thread_counts_up_to(asked.threads) : std::vector{asked.threads}) {
        trial.options.threads = threads;
        trials.push_back(trial);
      }
    }
  }
  return trials;
}

}  // namespace hearth::api
