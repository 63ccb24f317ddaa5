#include "cli/model_flags.h"

#include <iostream>

#include "api/devices.h"
#include "api/speech_engine.h"
#include "cli/notes.h"
#include "cli/progress_bar.h"

namespace hearth::cli {

ModelOptions ModelFlags::reporting(bool quiet) const {
  ModelOptions result = options;
  if (!quiet) result.on_download = download_reporter();
  result.on_warning = [](const std::string& warning) { print_note(std::format("warning: {}", warning)); };
  return result;
}

std::unique_ptr<speech::Recognizer> ModelFlags::load_recognizer(bool quiet) const {
  auto recognizer = api::load_recognizer(name, reporting(quiet));
  if (!quiet && options.device == "auto") {
    const api::Device device =
        recognizer->has_fallen_back() ? api::cpu_device(options.threads) : api::choose_speech_device(options);
    print_note(std::format("using {} ({})", device.name, device.description));
  }
  return recognizer;
}

void add_model_flags(CLI::App& command, ModelFlags& flags) {
  command.option_defaults()->group("Model");
  command.add_option("-m,--model", flags.name, "A short name, a hub id, a folder or a file")->capture_default_str();
  add_device_flags(command, flags.options);
}

void add_device_flags(CLI::App& command, ModelOptions& options) {
  command.add_option("-t,--threads", options.threads, "0 uses every core allowed")
      ->check(CLI::NonNegativeNumber.description(""));
  CLI::Option* device = command.add_option("--device", options.device, "See 'hearth devices'")->capture_default_str();
  command.add_flag_callback(
             "--no-gpu", [&options] { options.device = "cpu"; }, "The same as --device cpu")
      ->excludes(device);
  add_precision_flag(
      command, "--precision", [&options](Precision chosen) { options.precision = chosen; },
      "f32 is the slower reference; int4 is smaller and less accurate; f16 is for GPUs and NPUs")
      ->default_str("int8");
  command.add_flag("--static-shapes", options.static_shapes, "Run an OpenVINO device with the fixed shapes of an NPU");
}

void add_context_flags(CLI::App& command, ModelOptions& options) {
  command.add_option("-c,--context-length", options.context_length,
                     "Tokens in a prompt and its reply; 0 is the model's, up to 32768");
  command.add_option("--cache-tokens", options.cache_tokens,
                     "Room for all conversations; 0 is 512 MB, and at least one context");
  add_precision_flag(
      command, "--cache-precision", [&options](Precision chosen) { options.cache_precision = chosen; },
      "Of attention and its cache: int8 or f32");
}

void add_image_detail_flag(CLI::App& command, ImageDetail& detail) {
  static const std::map<std::string, ImageDetail> kNames = {
      {"auto", ImageDetail::automatic}, {"low", ImageDetail::low}, {"high", ImageDetail::high}};
  command
      .add_option_function<std::string>(
          "--image-detail", [&detail](const std::string& chosen) { detail = kNames.at(chosen); },
          "low looks at an image only as a whole, which is fastest; high at crops too")
      ->check(CLI::IsMember(kNames))
      ->default_str("auto");
}

CLI::Option* add_precision_flag(CLI::App& command, const char* name, const std::function<void(Precision)>& set,
                                const char* help) {
  static const std::map<std::string, Precision> kNames = {
      {"int8", Precision::int8}, {"int4", Precision::int4}, {"f16", Precision::f16}, {"f32", Precision::f32}};
  return command
      .add_option_function<std::string>(
          name, [set](const std::string& chosen) { set(kNames.at(chosen)); }, help)
      ->check(CLI::IsMember(kNames));
}

}  // namespace hearth::cli
