#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <format>

#include "api/devices.h"
#include "base/precision_name.h"
#include "hearth/error.h"

namespace hearth::testing {

/// A device's name, which " static" may follow, and a precision.
using DeviceCase = std::tuple<std::string, Precision>;

inline const auto kOtherDevices =
    ::testing::Values("openvino:cpu", "openvino:cpu static", "openvino:gpu", "openvino:npu", "vulkan", "ggml:cpu");

inline std::string device_case_name(const ::testing::TestParamInfo<DeviceCase>& test) {
  std::string name = std::format("{}_{}", get<0>(test.param), precision_name(get<1>(test.param)));
  std::ranges::replace_if(name, [](char c) { return c == ':' || c == ' '; }, '_');
  return name;
}

/// Skips the test if the machine lacks the device.
class OnDevice : public ::testing::TestWithParam<DeviceCase> {
 protected:
  void SetUp() override {
    const auto& [name, precision] = GetParam();
    options_ = {
        .device = name.substr(0, name.find(' ')), .precision = precision, .static_shapes = name.ends_with("static")};
    try {
      api::find_device(options_.device);
    } catch (const OptionError& absent) {
      GTEST_SKIP() << absent.what();
    }
    if (options_.device == "openvino:npu" && precision == Precision::f32) GTEST_SKIP() << "an NPU has no f32";
  }

  const std::string& device() const { return options_.device; }
  std::unique_ptr<graph::Program> load(const graph::Module& module) const {
    return api::choose_speech_device(options_).load(module, options_);
  }

  /// For the error relative to the interpreter's values.
  double tolerance() const {
    if (options_.precision == Precision::int8) return 0.06;
    // ggml's Vulkan kernels round their inputs to f16 in any case.
    return options_.precision == Precision::f32 && options_.device != "vulkan" ? 1e-4 : 0.01;
  }

 private:
  ModelOptions options_;
};

}  // namespace hearth::testing
