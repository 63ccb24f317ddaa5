#include "api/devices.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "api/backend_modules.h"
#include "backends/cpu/cpu_backend.h"
#include "base/check_range.h"
#include "base/machine.h"
#include "base/precision_name.h"

namespace hearth::api {
namespace {

/// The devices that are worth explaining when they are absent.
struct Family {
  std::string_view name;
  /// Where the kernel's driver shows such hardware.
  const char* files;
  std::string_view hardware;
  std::string_view driver;
};

constexpr std::array<Family, 4> kFamilies = {{
    {"openvino:gpu", "/dev/dri/renderD*", "Intel GPU", "Intel's compute runtime (Debian's intel-opencl-icd)"},
    {"openvino:npu", "/dev/accel/accel*", "Intel NPU", "Intel's linux-npu-driver with its compiler, and Level Zero"},
    {"openvino:cpu", "/dev/null", "processor that OpenVINO supports", "OpenVINO's CPU plugin"},
    {"vulkan", "/dev/dri/renderD*", "Vulkan GPU", "its Vulkan driver (Debian's mesa-vulkan-drivers, or NVIDIA's own)"},
}};

Library library_of(std::string_view device) {
  return device.starts_with("openvino:") ? Library::openvino : Library::ggml;
}

std::vector<Device> devices_of(Library library) {
  std::vector<Device> devices;
  if (const graph::Backend* backend = backend_module(library).backend) {
    for (const graph::Device& device : backend->devices()) devices.push_back({device, backend});
  }
  return devices;
}

std::string why_missing(const Family& family) {
  if (const BackendModule& module = backend_module(library_of(family.name)); module.backend == nullptr)
    return module.problem;
  const std::vector<std::filesystem::path> files = matching_paths(family.files);
  if (files.empty()) {
    return std::format("no {} was found: there is no {}. In a container, pass it in; then install {}", family.hardware,
                       family.files, family.driver);
  }
  if (::access(files[0].c_str(), R_OK | W_OK) != 0)
    return std::format("this user may not open {}: add it to the group 'render'", files[0].string());
  return std::format("no {} was found: if there is one, install {}", family.hardware, family.driver);
}

/// Saves loading the back ends only to find that the CPU is best. Intel's integrated GPUs all have one address.
bool may_have_discrete_gpu() {
  const auto is_other = [](const std::filesystem::path& node) {
    std::error_code unknown;
    return std::filesystem::canonical("/sys/class/drm" / node.filename() / "device", unknown).filename() !=
           "0000:00:02.0";
  };
  return std::ranges::any_of(matching_paths("/dev/dri/renderD*"), is_other) ||
         std::filesystem::exists("/dev/nvidiactl") || std::filesystem::exists("/dev/dxg");
}

Device suited(Device device, const ModelOptions& options) {
  const bool is_own = device.backend == nullptr;
  if (options.precision == (is_own ? Precision::f16 : Precision::int4)) {
    fail<OptionError>("the {} device has no {}: choose int8, {} or f32", device.name, precision_name(options.precision),
                      is_own ? "int4" : "f16");
  }
  if (options.static_shapes && library_of(device.name) != Library::openvino)
    fail<OptionError>("--static-shapes: the {} device does not use static shapes", device.name);
  return device;
}

}  // namespace

std::unique_ptr<graph::Program> Device::load(graph::Module module, ModelOptions options) const {
  options.device = name;
  return backend != nullptr ? backend->load(std::move(module), options) : cpu::load(std::move(module), options);
}

Arbiter& Device::arbiter() const {
  using graph::DeviceKind;
  const bool on_processor = kind == DeviceKind::cpu || kind == DeviceKind::foreign_cpu || kind == DeviceKind::software;
  return on_processor ? cpu_arbiter() : device_arbiter(name);
}

Device cpu_device() {
  const int threads = default_thread_count();
  return {{"cpu", std::format("{}, {} thread{}", cpu::instruction_set_name(), threads, threads == 1 ? "" : "s")}};
}

std::vector<Device> usable_devices() {
  std::vector<Device> devices = {cpu_device()};
  for (const Library library : {Library::openvino, Library::ggml})
    std::ranges::copy(devices_of(library), std::back_inserter(devices));
  std::ranges::stable_sort(devices, {}, &Device::kind);
  return devices;
}

std::vector<MissingDevice> missing_devices() {
  const std::vector<Device> usable = usable_devices();
  std::vector<MissingDevice> missing;
  for (const Family& family : kFamilies) {
    if (std::ranges::count(usable, family.name, &Device::name) == 0)
      missing.push_back({std::string(family.name), why_missing(family)});
  }
  return missing;
}

Device find_device(const std::string& name) {
  if (name == "auto") return may_have_discrete_gpu() ? usable_devices().front() : cpu_device();
  const std::string plain = name.ends_with(".0") ? name.substr(0, name.size() - 2) : name;
  if (plain == "cpu") return cpu_device();
  for (const Device& device : devices_of(library_of(name))) {
    if (device.name == plain) return device;
  }
  if (const auto family = std::ranges::find(kFamilies, plain, &Family::name); family != kFamilies.end())
    fail<OptionError>("the device '{}' is not available: {}", name, why_missing(*family));
  std::string names;
  for (const Device& device : usable_devices()) names += ", " + device.name;
  fail<OptionError>("the device '{}' is not available: choose from auto{}", name, names);
}

Device choose_speech_device(const ModelOptions& options) {
  const bool needs_cpu = options.device == "auto" && options.precision == Precision::int4;
  return suited(needs_cpu ? cpu_device() : find_device(options.device), options);
}

Device choose_language_device(const ModelOptions& options) {
  if (options.device != "auto" && find_device(options.device).backend != nullptr)
    fail<OptionError>("the {} device runs only speech models: language models run on cpu", options.device);
  return suited(cpu_device(), options);
}

void check_model_options(const ModelOptions& options) {
  constexpr int kMaxTokens = 1 << 24;
  check_range("the number of threads", options.threads, 0, 1024);
  check_range("the context length", options.context_length, 0, kMaxTokens);
  check_range("the cache's size in tokens", options.cache_tokens, 0, kMaxTokens);
  if (options.cache_precision == Precision::int4 || options.cache_precision == Precision::f16)
    fail<OptionError>("the cache's precision must be int8 or f32");
}

}  // namespace hearth::api
