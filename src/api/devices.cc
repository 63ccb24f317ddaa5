#include "api/devices.h"

#include "backends/cpu/cpu_backend.h"
#include "base/cpu_count.h"
#include "base/fail.h"

namespace hearth::api {

std::vector<Device> usable_devices() {
  return {{"cpu", std::format("{}, {} threads", cpu::instruction_set_name(), default_thread_count()), cpu::load}};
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
