#include "api/devices.h"

#include "backends/cpu/cpu_backend.h"
#include "base/fail.h"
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

}  // namespace hearth::api
