#include "cli/check_report.h"

#include <CLI/CLI.hpp>
#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/machine.h"
#include "base/precision_name.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/byte_size.h"

namespace hearth::cli {
namespace {

/// Builds the report as JSON and as text, and prints the text as it grows, since a slow machine takes minutes.
class CheckReport {
 public:
  CheckReport(const api::FullCheck& check, bool as_json) : check_(check), as_json_(as_json) {
    describe_machine();
    describe_devices();
  }

  void add_workload(const api::Workload& workload, const std::vector<std::string>& run_names) {
    run_names_ = run_names;
    print("\n{}: {}; times in ms\n{:18}{:6}{:>7}{:>9}{:>8}  {:6}", workload.name, workload.description, "DEVICE",
          "TYPE", "THREADS", "ERROR", "BOUND", "RESULT");
    for (const std::string& name : run_names) print("{:>10}", name);
    print("\n");
  }

  void add_result(const api::CheckResult& result) {
    const api::Trial& trial = result.trial;
    const std::string_view precision = precision_name(trial.options.precision);
    const std::string label = trim(trial.options.device + ' ' + trial.instruction_set);
    const bool has_threads =
        std::ranges::find(check_.devices(), trial.options.device, &api::Device::name)->is_on_processor();
    const bool passed = result.problem.empty();
    print("{:18}{:6}{:>7}{:>9}{:>8}  {:6}", label, precision, has_threads ? std::to_string(trial.options.threads) : "-",
          result.error ? std::format("{:.2g}", *result.error) : "-",
          result.error ? std::format("{:g}", result.bound) : "-", passed ? "ok" : "FAILED");
    auto times = nlohmann::ordered_json::object();
    for (std::size_t run = 0; run < result.milliseconds.size(); ++run) {
      print("{:10.2f}", result.milliseconds[run]);
      times[run_names_.at(run)] = result.milliseconds[run];
    }
    print("\n");
    if (!passed) {
      const std::string threads = has_threads ? std::format(", -t {}", trial.options.threads) : "";
      failures_.push_back(std::format("{} on {}, {}{}: {}", trial.workload, label, precision, threads, result.problem));
    }

    const auto if_any = [](bool has_value, const auto& value) {
      return has_value ? nlohmann::ordered_json(value) : nlohmann::ordered_json();
    };
    json_["results"].push_back({{"workload", trial.workload},
                                {"device", trial.options.device},
                                {"instruction_set", if_any(!trial.instruction_set.empty(), trial.instruction_set)},
                                {"precision", precision},
                                {"threads", if_any(has_threads, trial.options.threads)},
                                {"passed", passed},
                                {"problem", if_any(!passed, result.problem)},
                                {"error", if_any(result.error.has_value(), result.error.value_or(0))},
                                {"bound", if_any(result.error.has_value(), result.bound)},
                                {"milliseconds", times}});
  }

  /// Whether all passed.
  bool finish() {
    const std::size_t trials = json_["results"].size();
    json_["passed"] = failures_.empty();
    if (failures_.empty()) {
      print("\nAll {} trials passed.\n", trials);
    } else {
      print("\n{} of {} trials FAILED:\n  {}\n", failures_.size(), trials, joined(failures_, "\n  "));
    }
    // A driver's last words may be any bytes.
    if (as_json_) std::cout << json_.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    return failures_.empty();
  }

 private:
  void describe_machine() {
    json_ = {{"version", kVersion},
             {"operating_system", operating_system()},
             {"architecture", architecture()},
             {"processor", processor_name()},
             {"cores", default_thread_count()},
             {"instruction_sets", check_.instruction_sets()},
             {"memory_bytes", usable_memory()}};
    print("hearth {} on {}, {}\n", kVersion, operating_system(), architecture());
    print("Processor: {}; usable cores: {}; instruction sets: {}\n", processor_name(), default_thread_count(),
          joined(check_.instruction_sets(), ", "));
    print("Memory: {}\n\n{:16}{:12}{}\n", byte_size(usable_memory()), "DEVICE", "STATE", "DESCRIPTION");
  }

  void describe_devices() {
    const auto add = [&](const std::string& name, std::string_view state, const std::string& description,
                         const std::string& driver) {
      json_["devices"].push_back({{"name", name}, {"state", state}, {"description", description}, {"driver", driver}});
      print("{:16}{:12}{}{}\n", name, state, description, driver.empty() ? "" : "; driver: " + driver);
    };
    for (const api::Device& device : check_.devices()) add(device.name, "checked", device.description, device.driver);
    for (const auto& [name, reason] : check_.left_out()) add(name, "left out", reason, "");
    for (const auto& [name, reason] : check_.missing()) add(name, "missing", reason, "");
  }

  template <typename... Args>
  void print(std::format_string<Args...> text, Args&&... args) const {
    if (!as_json_) std::cout << std::format(text, std::forward<Args>(args)...) << std::flush;
  }

  const api::FullCheck& check_;
  bool as_json_;
  nlohmann::ordered_json json_;
  /// Of the workload whose results are coming.
  std::vector<std::string> run_names_;
  std::vector<std::string> failures_;
};

}  // namespace

void report_check(const api::CheckSettings& settings, bool as_json) {
  const api::FullCheck check(settings);
  CheckReport report(check, as_json);
  check.run(std::bind_front(&CheckReport::add_workload, &report), std::bind_front(&CheckReport::add_result, &report));
  if (!report.finish()) throw CLI::RuntimeError(1);
}

}  // namespace hearth::cli
