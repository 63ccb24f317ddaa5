#include "api/check/trust.h"

#include <map>
#include <mutex>

#include "api/backend_modules.h"
#include "base/derived_cache.h"
#include "base/machine.h"
#include "base/precision_name.h"
#include "base/text.h"
#include "base/version.h"

namespace hearth::api {
namespace {

/// Raise this with any change to the workloads or their bounds.
constexpr int kCheckVersion = 1;
/// Any other verdict says what is wrong.
constexpr std::string_view kPassed = "passed";

Derived verdict_entry(const Device& gpu, const ModelOptions& options) {
  const BackendModule& module = backend_module(library_of(gpu.name));
  return {.name = std::format("the check of {}", gpu.name),
          .extension = std::format("check-{}-{}{}", replaced(replaced(gpu.name, ".", "-"), ":", "-"),
                                   precision_name(options.precision), options.static_shapes ? "-static" : ""),
          .sources = {module.path},
          // Half of a driver is in the kernel.
          .layout = std::format("{} {}\n{}\n{}\n{}\n{}", kCheckVersion, kVersion, gpu.description, gpu.driver,
                                operating_system(), module.libraries)};
}

std::string verdict_of(const Device& gpu, const ModelOptions& options) {
  ThreadPool this_thread(1);
  if (const auto kept = read_derived(verdict_entry(gpu, options), this_thread, options.on_warning))
    return {reinterpret_cast<const char*>(kept->data()), kept->size() - kDerivedTrailer};
  std::vector<CheckResult> results;
  for (const Workload& workload : workloads()) {
    if (!workload.is_speech) continue;
    results.push_back(Checker(workload).check(gpu, {.options = options}));
    if (!results.back().problem.empty()) break;
  }
  remember_verdict(gpu, results);
  return results.back().problem.empty() ? std::string(kPassed) : results.back().problem;
}

/// Why each GPU has failed at work.
std::map<std::string, std::string> failures_at_work;
std::mutex failures_mutex;

}  // namespace

std::optional<std::string> reason_to_distrust(const Device& gpu, const ModelOptions& options) {
  if (const std::scoped_lock lock(failures_mutex); failures_at_work.contains(gpu.name))
    return "it failed earlier: " + failures_at_work.at(gpu.name);
  // Even where the cache cannot be written, a process checks only once.
  static std::mutex mutex;
  static std::map<std::tuple<std::string, Precision, bool>, std::string> verdicts;
  const std::scoped_lock lock(mutex);
  std::string& verdict = verdicts[{gpu.name, options.precision, options.static_shapes}];
  if (verdict.empty()) verdict = verdict_of(gpu, options);
  if (verdict == kPassed) return std::nullopt;
  return std::format("it failed its check: {}. 'hearth bench --check' tries it again", verdict);
}

void remember_verdict(const Device& gpu, std::span<const CheckResult> results) {
  const auto failed = std::ranges::find_if(results, [](const CheckResult& each) { return !each.problem.empty(); });
  // An orderly error, such as too little free memory, may be gone by the next start.
  if (failed != results.end() && failed->end == TrialOutput::End::refused) return;
  const std::string_view verdict = failed == results.end() ? kPassed : failed->problem;
  const ModelOptions& options = results.front().trial.options;
  ThreadPool this_thread(1);
  write_derived(verdict_entry(gpu, options), std::as_bytes(std::span(verdict)), this_thread, options.on_warning);
}

void distrust(const std::string& gpu, const std::string& reason) {
  const std::scoped_lock lock(failures_mutex);
  failures_at_work.try_emplace(gpu, reason);
}

}  // namespace hearth::api
