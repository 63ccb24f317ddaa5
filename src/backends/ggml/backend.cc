#include "graph/backend.h"

#include <dlfcn.h>

#include <cstdio>
#include <format>
#include <map>

#include "backends/ggml/failures.h"
#include "backends/ggml/program.h"
#include "backends/ggml/vulkan_drivers.h"
#include "base/text.h"
#include "base/version.h"

namespace hearth::ggml {
namespace {

void log_errors(ggml_log_level level, const char* text, void* /*unused*/) {
  if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
}

/// Offers whatever the ggml that was loaded has been built with, and what GGML_BACKEND_PATH names.
class Backend final : public graph::Backend {
 public:
  Backend() {
    const AbortsThrow guard;
    ggml_log_set(log_errors, nullptr);
    // ggml_backend_load_all() would also run any library of the right name in the current folder.
    Dl_info library{};
    ::dladdr(reinterpret_cast<const void*>(&ggml_backend_load), &library);
    ggml_backend_load_all_from_path(std::filesystem::path(library.dli_fname).parent_path().c_str());
    std::map<std::string, std::size_t> counts;
    for (std::size_t index = 0; index < ggml_backend_dev_count(); ++index) {
      ggml_backend_dev_t device = ggml_backend_dev_get(index);
      // Such as BLAS, which has only some operations.
      if (ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_ACCEL) continue;
      std::string family = lower_case(ggml_backend_reg_name(ggml_backend_dev_backend_reg(device)));
      if (family == "cpu") family = "ggml:cpu";
      const std::string name = graph::device_name(family, counts[family]++);
      devices_.push_back({name, std::format("{}, ggml {}", trim(ggml_backend_dev_description(device)), ggml_version()),
                          kind_of(device),
                          family == "vulkan" ? vulkan_drivers()[ggml_backend_dev_description(device)] : ""});
      handles_[name] = device;
    }
  }

  std::vector<graph::Device> devices() const override { return devices_; }

  std::unique_ptr<graph::Program> load(graph::Module module, const ModelOptions& options) const override {
    return ggml::load(handles_.at(options.device), std::move(module), options);
  }

 private:
  std::vector<graph::Device> devices_;
  std::map<std::string, ggml_backend_dev_t> handles_;
};

}  // namespace
}  // namespace hearth::ggml

const hearth::graph::Backend* hearth_backend(const char* version) {
  if (std::string_view(version) != hearth::kVersion) return nullptr;
  static const auto* const backend = new hearth::ggml::Backend;
  return backend;
}
