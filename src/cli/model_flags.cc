#include "cli/model_flags.h"

#include <iostream>

#include "base/fail.h"
#include "cli/progress_bar.h"

namespace hearth::cli {

ModelOptions ModelFlags::reporting(bool quiet) const {
  ModelOptions result = options;
  if (!quiet) result.on_download = download_reporter();
  result.on_warning = [](const std::string& warning) { std::cerr << std::format("hearth: warning: {}\n", warning); };
  return result;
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
  const auto set_precision = [&options](const std::string& name) {
    options.precision = name == "f32" ? Precision::f32 : Precision::int8;
  };
  command.add_option_function<std::string>("--precision", set_precision, "f32 is the slower reference")
      ->check(CLI::IsMember({"int8", "f32"}))
      ->default_str("int8");
  command.add_flag_callback(
      "--static-shapes", [] { fail<OptionError>("--static-shapes: the cpu device does not use static shapes"); },
      "For devices that need fixed shapes; the cpu device refuses it");
}

}  // namespace hearth::cli
