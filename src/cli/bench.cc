#include <chrono>
#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

#include "api/devices.h"
#include "api/load_whisper.h"
#include "cli/commands.h"
#include "cli/model_flags.h"
#include "speech/stage_times.h"

namespace hearth::cli {
namespace {

struct BenchFlags {
  ModelFlags model;
  speech::StageSettings settings;
  bool json = false;
};

void run_bench(const BenchFlags& flags) {
  const auto start = std::chrono::steady_clock::now();
  const speech::Whisper whisper = api::load_whisper(flags.model.name, flags.model.reporting(/*quiet=*/false));
  const std::chrono::duration<double, std::milli> load_time = std::chrono::steady_clock::now() - start;
  std::vector<speech::StageTime> stages = speech::time_stages(whisper, flags.settings);
  stages.insert(stages.begin(), {"load", load_time.count()});

  const api::Device device = api::choose_device(flags.model.options.device);
  nlohmann::ordered_json report = {{"device", device.name}, {"description", device.description}};
  std::string table = std::format("{}: {}\n{:16}{:>10}\n", device.name, device.description, "STAGE", "MS");
  for (const auto& [name, milliseconds] : stages) {
    report["milliseconds"][name] = milliseconds;
    table += std::format("{:16}{:10.2f}\n", name, milliseconds);
  }
  std::cout << (flags.json ? report.dump(2) + '\n' : table);
}

}  // namespace

void add_bench(CLI::App& app) {
  const auto flags = std::make_shared<BenchFlags>();
  speech::StageSettings& settings = flags->settings;
  CLI::App* command = app.add_subcommand("bench", "Time each stage of a model on a full window");
  command->add_option("--repeats", settings.repeats, "Runs that each time is the median of")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  command->add_option("--tokens", settings.tokens, "Decoder steps that the time per token is the mean of")
      ->check(CLI::Range(1, 448))
      ->capture_default_str();
  command->add_flag("--json", flags->json, "Print JSON instead of a table");
  add_model_flags(*command, flags->model);
  command->callback([flags] { run_bench(*flags); });
}

}  // namespace hearth::cli
