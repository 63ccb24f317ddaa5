#include "graph/backend.h"

#include <openvino/core/version.hpp>

#include "backends/feed/support.h"
#include "backends/openvino/context.h"
#include "backends/openvino/runner.h"
#include "base/text.h"
#include "base/version.h"

namespace hearth::openvino {
namespace {

class Program final : public graph::Program {
 public:
  explicit Program(std::unique_ptr<Compiler> compiler) : compiler_(std::move(compiler)) {}

  std::unique_ptr<graph::Runner> create_runner(int graph) const override {
    return openvino::create_runner(*compiler_, graph);
  }
  std::unique_ptr<graph::Context> create_context() const override { return std::make_unique<Context>(*compiler_); }

 private:
  std::unique_ptr<Compiler> compiler_;
};

class Backend final : public graph::Backend {
 public:
  Backend() {
    std::map<std::string, std::size_t> counts;
    for (const std::string& device : core_.get_available_devices()) {
      const std::string family = lower_case(device.substr(0, device.find('.')));
      // The plugin lists other makers' OpenCL devices too, but has no kernels for them.
      if (family == "gpu" && core_.get_property(device, ov::device::architecture).find("0x8086") == std::string::npos)
        continue;
      const std::string name = graph::device_name("openvino:" + family, counts[family]++);
      const std::string_view version = ov::get_openvino_version().buildNumber;
      devices_.push_back({name,
                          std::format("{}, OpenVINO {}", trim(core_.get_property(device, ov::device::full_name)),
                                      version.substr(0, version.find('-'))),
                          kind_of(device, family), driver_of(device)});
      own_names_[name] = device;
    }
  }

  std::vector<graph::Device> devices() const override { return devices_; }

  std::unique_ptr<graph::Program> load(graph::Module module, const ModelOptions& options) const override {
    feed::check_supported(module, options.device);
    return feed::on_device(options.device, [&] {
      return std::make_unique<Program>(
          std::make_unique<Compiler>(core_, own_names_.at(options.device), std::move(module), options));
    });
  }

 private:
  graph::DeviceKind kind_of(const std::string& device, const std::string& family) const {
    if (family != "gpu") return family == "npu" ? graph::DeviceKind::npu : graph::DeviceKind::foreign_cpu;
    const bool is_discrete = core_.get_property(device, ov::device::type) == ov::device::Type::DISCRETE;
    return is_discrete ? graph::DeviceKind::discrete_gpu : graph::DeviceKind::integrated_gpu;
  }

  /// Only some plugins tell, each under a name of its own.
  std::string driver_of(const std::string& device) const {
    for (const ov::PropertyName& property : core_.get_property(device, ov::supported_properties)) {
      if (property.ends_with("DRIVER_VERSION")) return core_.get_property(device, property).as<std::string>();
    }
    return "";
  }

  mutable ov::Core core_;
  std::vector<graph::Device> devices_;
  std::map<std::string, std::string> own_names_;
};

}  // namespace
}  // namespace hearth::openvino

const hearth::graph::Backend* hearth_backend(const char* version) {
  if (std::string_view(version) != hearth::kVersion) return nullptr;
  // Never destroyed: at exit the drivers may have gone first.
  static const auto* const backend = new hearth::openvino::Backend;
  return backend;
}
