#include <chrono>
#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

#include "api/devices.h"
#include "api/speech_engine.h"
#include "base/fail.h"
#include "cli/check_report.h"
#include "cli/commands.h"
#include "cli/model_flags.h"
#include "cli/notes.h"
#include "speech/stage_times.h"

namespace hearth::cli {
namespace {

struct BenchFlags {
  ModelFlags model;
  speech::StageSettings settings;
  bool json = false;
};

/// The devices that --device names. For "auto", all that have the precision, except those that are only for tests.
std::vector<api::Device> devices_to_time(ModelOptions options) {
  std::vector<api::Device> devices;
  if (options.device != "auto") {
    for (const std::string& name : CLI::detail::split(options.device, ',')) {
      options.device = name;
      devices.push_back(api::choose_speech_device(options));
    }
    return devices;
  }
  for (const api::Device& device : api::usable_devices()) {
    if (device.kind == graph::DeviceKind::software) continue;
    try {
      options.device = device.name;
      devices.push_back(api::choose_speech_device(options));
    } catch (const OptionError& error) {
      print_note(std::format("left out: {}", error.what()));
    }
  }
  if (devices.empty()) fail<OptionError>("no device has these options");
  return devices;
}

nlohmann::ordered_json time_device(const BenchFlags& flags, const api::Device& device) {
  ModelOptions options = flags.model.reporting(/*quiet=*/false);
  options.device = device.name;
  const auto start = std::chrono::steady_clock::now();
  const auto recognizer = api::load_recognizer(flags.model.name, options);
  const std::chrono::duration<double, std::milli> load_time = std::chrono::steady_clock::now() - start;
  nlohmann::ordered_json times = {{"load", load_time.count()}};
  for (const auto& [name, milliseconds] : recognizer->time_stages(flags.settings)) times[name] = milliseconds;
  return {{"device", device.name}, {"description", device.description}, {"milliseconds", times}};
}

std::string table_of(const nlohmann::ordered_json& reports) {
  std::string table;
  for (const auto& report : reports)
    table += std::format("{}: {}\n", report["device"].get<std::string>(), report["description"].get<std::string>());
  table += std::format("{:16}", "STAGE, MS");
  for (const auto& report : reports) table += std::format("{:>16}", report["device"].get<std::string>());
  for (const auto& stage : reports[0]["milliseconds"].items()) {
    table += std::format("\n{:16}", stage.key());
    for (const auto& report : reports)
      table += std::format("{:16.2f}", report["milliseconds"][stage.key()].get<double>());
  }
  return table;
}

void run_bench(const BenchFlags& flags) {
  auto reports = nlohmann::ordered_json::array();
  for (const api::Device& device : devices_to_time(flags.model.options)) reports.push_back(time_device(flags, device));
  nlohmann::ordered_json first = reports[0];
  first["devices"] = reports;
  std::cout << (flags.json ? first.dump(2) : table_of(reports)) << '\n';
}

}  // namespace

void add_bench(CLI::App& app) {
  const auto flags = std::make_shared<BenchFlags>();
  speech::StageSettings& settings = flags->settings;
  CLI::App* command = app.add_subcommand(
      "bench", "Time each stage of a model on a full window, on every device or those in --device A,B");
  command->add_option("--repeats", settings.repeats, "Runs that each time is the median of")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  command->add_option("--tokens", settings.tokens, "Decoder steps that the time per token is the mean of")
      ->check(CLI::Range(1, 448))
      ->capture_default_str();
  command->add_flag("--json", flags->json, "Print JSON instead of a table");
  add_model_flags(*command, flags->model);
  const CLI::Option* check =
      command
          ->add_flag("--check",
                     "Check every device and instruction set against plain f32, and time them; needs no model")
          ->group(command->get_option("--json")->get_group())
          ->excludes("--model", "--repeats", "--tokens");
  command->callback([flags, check, precision = command->get_option("--precision")] {
    if (!check->as<bool>()) return run_bench(*flags);
    report_check({flags->model.reporting(/*quiet=*/false), /*has_one_precision=*/!precision->empty()}, flags->json);
  });
}

}  // namespace hearth::cli
