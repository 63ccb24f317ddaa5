#include "api/devices.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "api/backend_modules.h"
#include "api/check/trust.h"
#include "backends/cpu/cpu_backend.h"
#include "base/check_range.h"
#include "base/cpu_topology.h"
#include "base/environment.h"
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
  // A module of the user's own may offer a GPU that shows in none of these files.
  if (environment_variable("HEARTH_MODULES")) return true;
  const auto is_other = [](const std::filesystem::path& node) {
    std::error_code unknown;
    return std::filesystem::canonical("/sys/class/drm" / node.filename() / "device", unknown).filename() !=
           "0000:00:02.0";
  };
  return std::ranges::any_of(matching_paths("/dev/dri/renderD*"), is_other) ||
         std::filesystem::exists("/dev/nvidiactl") || std::filesystem::exists("/dev/dxg");
}

Device suited(Device device, const ModelOptions& options) {
  if (const auto reason = why_unsuited(device, options)) throw OptionError(*reason);
  return device;
}

Device best_speech_device(const ModelOptions& options) {
  if (options.precision == Precision::int4 || !may_have_discrete_gpu())
    return suited(cpu_device(options.threads), options);
  std::vector<MissingDevice> passed_over;
  for (Device& device : usable_devices(options.threads)) {
    if (device.kind != graph::DeviceKind::discrete_gpu) break;
    if (const auto reason = reason_to_distrust(suited(device, options), options)) {
      passed_over.push_back({device.name, *reason});
      continue;
    }
    device.passed_over = std::move(passed_over);
    return device;
  }
  Device cpu = cpu_device(options.threads);
  cpu.passed_over = std::move(passed_over);
  return cpu.passed_over.empty() ? suited(cpu, options) : cpu;
}

}  // namespace

std::unique_ptr<graph::Program> Device::load(graph::Module module, ModelOptions options) const {
  options.device = name;
  return backend != nullptr ? backend->load(std::move(module), options) : cpu::load(std::move(module), options);
}

bool Device::is_on_processor() const {
  using graph::DeviceKind;
  return kind == DeviceKind::cpu || kind == DeviceKind::foreign_cpu || kind == DeviceKind::software;
}

Arbiter& Device::arbiter() const { return is_on_processor() ? cpu_arbiter() : device_arbiter(name); }

Device cpu_device(int threads) {
  threads = threads == 0 ? default_thread_count() : std::min(threads, CpuTopology::of_this_process().cpus());
  return {{"cpu", std::format("{}, {} thread{}", cpu::instruction_set_name(), threads, threads == 1 ? "" : "s")}};
}

std::vector<Device> usable_devices(int threads) {
  std::vector<Device> devices = {cpu_device(threads)};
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
  if (name == "auto") return best_speech_device({});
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

std::optional<std::string> why_unsuited(const Device& device, const ModelOptions& options) {
  const bool is_own = device.backend == nullptr;
  const bool is_npu = device.kind == graph::DeviceKind::npu;
  if (options.precision == (is_own ? Precision::f16 : Precision::int4) ||
      (is_npu && options.precision == Precision::f32)) {
    return std::format("the {} device has no {}: choose {}", device.name, precision_name(options.precision),
                       is_own   ? "int8, int4 or f32"
                       : is_npu ? "int8 or f16"
                                : "int8, f16 or f32");
  }
  if (options.static_shapes && library_of(device.name) != Library::openvino)
    return std::format("--static-shapes: the {} device does not use static shapes", device.name);
  return std::nullopt;
}

Device choose_speech_device(const ModelOptions& options) {
  if (options.device == "auto") return best_speech_device(options);
  const Device device = find_device(options.device);
  return suited(device.backend == nullptr ? cpu_device(options.threads) : device, options);
}

Device choose_language_device(const ModelOptions& options) {
  if (options.device != "auto" && find_device(options.device).backend != nullptr)
    fail<OptionError>("the {} device runs only speech models: language models run on cpu", options.device);
  return suited(cpu_device(options.threads), options);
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
