#include "api/devices.h"

#include "backends/cpu/cpu_backend.h"
#include "base/check_range.h"
#include "base/machine.h"

namespace hearth::api {

std::vector<Device> usable_devices() {
  const int threads = default_thread_count();
  const std::string_view plural = threads == 1 ? "" : "s";
  return {{"cpu", std::format("{}, {} thread{}", cpu::instruction_set_name(), threads, plural), cpu::load}};
}

Device choose_device(const std::string& name) {
  std::string names;
  for (const Device& device : usable_devices()) {
    if (name == "auto" || name == device.name || name == device.name + ".0") return device;
    names += ", " + device.name;
  }
  fail<OptionError>("the device '{}' is not available: choose from auto{}", name, names);
}

void check_model_options(const ModelOptions& options) {
  constexpr int kMostTokens = 1 << 24;
  check_range("the number of threads", options.threads, 0, 1024);
  check_range("the context length", options.context_length, 0, kMostTokens);
  check_range("the cache's size in tokens", options.cache_tokens, 0, kMostTokens);
  if (options.cache_precision == Precision::int4) fail<OptionError>("the cache's precision must be int8 or f32");
  choose_device(options.device);
}

std::string_view precision_name(Precision precision) {
  return precision == Precision::f32 ? "f32" : precision == Precision::int4 ? "int4" : "int8";
}

}  // namespace hearth::api
