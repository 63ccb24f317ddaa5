#include "api/check/trial.h"

#include <sys/mman.h>

#include <cstdlib>
#include <mutex>

#include "api/check/workloads.h"
#include "api/devices.h"
#include "backends/cpu/cpu_backend.h"
#include "base/atomic_file.h"
#include "base/child.h"
#include "base/environment.h"
#include "base/fail.h"
#include "base/text.h"

namespace hearth::api {
namespace {

/// The fastest of up to 20 runs, or of as many as start within 30 ms.
float best_milliseconds(reference::Player& player, const reference::Scenario::Run& run) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + std::chrono::milliseconds(30);
  Clock::duration best = Clock::duration::max();
  int repeats = 0;
  do {
    const Clock::time_point start = Clock::now();
    player.run(run, /*exact_logits=*/false);
    best = std::min(best, Clock::now() - start);
  } while (++repeats < 20 && Clock::now() < end);
  return std::chrono::duration<float, std::milli>(best).count();
}

TrialOutput run_trial_here(const Trial& trial) try {
  const auto workload = std::ranges::find(workloads(), trial.workload, &Workload::name);
  if (workload == workloads().end()) fail("there is no workload '{}'", trial.workload);
  SeededCheckpoints checkpoints;
  const reference::Scenario scenario = workload->make(checkpoints, trial.options.precision);
  const auto program = trial.instruction_set.empty()
                           ? find_device(trial.options.device).load(scenario.module, trial.options)
                           : cpu::load(scenario.module, trial.options, trial.instruction_set);
  reference::Player player(scenario, *program);
  TrialOutput output;
  for (const reference::Result& result : player.play())
    output.values.insert(output.values.end(), result.values.values.begin(), result.values.values.end());
  if (trial.is_timed) {
    for (const reference::Scenario::Run& run : scenario.runs)
      output.milliseconds.push_back(best_milliseconds(player, run));
  }
  return output;
} catch (const std::exception& error) {
  return {TrialOutput::End::refused, with_single_spaces(error.what())};
}

// The child leaves its output in a file, since drivers print what they like on the standard streams.

/// Opens the file, and has the sizes of what follows.
struct OutputHeader {
  std::size_t problem = 0;
  std::size_t values = 0;
  std::size_t milliseconds = 0;
};

void write_output(int file, const TrialOutput& output) {
  const OutputHeader header{output.problem.size(), output.values.size(), output.milliseconds.size()};
  for (const auto bytes : {std::as_bytes(std::span(&header, 1)), std::as_bytes(std::span(output.problem)),
                           std::as_bytes(std::span(output.values)), std::as_bytes(std::span(output.milliseconds))}) {
    write_all(file, bytes, "the trial's output");
  }
}

/// Nothing unless the child wrote all of it.
std::optional<TrialOutput> read_output(int file) {
  ::lseek(file, 0, SEEK_SET);
  const auto read_into = [file](auto& items, std::size_t count) {
    items.resize(count);
    const auto bytes = std::as_writable_bytes(std::span(items));
    return ::read(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  };
  OutputHeader header;
  TrialOutput output;
  if (::read(file, &header, sizeof header) != sizeof header || !read_into(output.problem, header.problem) ||
      !read_into(output.values, header.values) || !read_into(output.milliseconds, header.milliseconds)) {
    return std::nullopt;
  }
  if (!output.problem.empty()) output.end = TrialOutput::End::refused;
  return output;
}

/// The child's arguments, in their order.
enum TrialArgument { kWorkload, kDevice, kInstructionSet, kPrecision, kThreads, kStatic, kTimed, kFile, kArguments };

std::vector<std::string> command_for(const Trial& trial, int file) {
  const auto number = [](auto value) { return std::to_string(static_cast<int>(value)); };
  const ModelOptions& options = trial.options;
  return {installation_folder() / "bin/hearth",
          std::string(kTrialCommand),
          trial.workload,
          options.device,
          trial.instruction_set,
          number(options.precision),
          number(options.threads),
          number(options.static_shapes),
          number(trial.is_timed),
          number(file)};
}

}  // namespace

TrialOutput run_trial(const Trial& trial, std::chrono::seconds patience) {
  const FileDescriptor file(::memfd_create("hearth-trial", MFD_CLOEXEC));
  std::optional<Child> child;
  try {
    if (!file) fail_errno("a file in memory", "create");
    child.emplace(command_for(trial, file.get()), Child::Options{.shared_descriptor = file.get()});
  } catch (const Error& error) {
    static std::once_flag warned;
    if (const auto& warn = trial.options.on_warning)
      std::call_once(warned, warn, std::format("devices are checked in this process, unguarded: {}", error.what()));
    return run_trial_here(trial);
  }
  const std::optional<std::string> death = child->death(patience);
  if (!death) return {TrialOutput::End::hung, std::format("it hung: no result within {} s", patience.count())};
  return read_output(file.get()).value_or(TrialOutput{TrialOutput::End::crashed, "it crashed: " + trim(*death)});
}

void serve_trial(std::span<char*> arguments) {
  if (arguments.size() != kArguments) fail<OptionError>("{} is for Hearth's own use: see bench --check", kTrialCommand);
  const auto number = [&](TrialArgument index) { return std::stoi(arguments[index]); };
  const Trial trial{.workload = arguments[kWorkload],
                    .options = {.device = arguments[kDevice],
                                .precision = static_cast<Precision>(number(kPrecision)),
                                .threads = number(kThreads),
                                .static_shapes = number(kStatic) != 0},
                    .instruction_set = arguments[kInstructionSet],
                    .is_timed = number(kTimed) != 0};
  write_output(number(kFile), run_trial_here(trial));
  // Some drivers crash or hang in their exit handlers, which says nothing about their results.
  std::_Exit(0);
}

}  // namespace hearth::api
