#pragma once

#include <ggml-backend.h>

#include <functional>
#include <mutex>
#include <string>

#include "backends/ggml/failures.h"
#include "hearth/model_options.h"

namespace hearth::ggml {

/// One program's use of a device.
class Session {
 public:
  Session(ggml_backend_dev_t device, const ModelOptions& options);
  ~Session();

  const std::string& name() const { return name_; }
  ggml_backend_t backend() const { return backend_.get(); }

  /// Does the work while no other thread uses the device. If ggml throws or aborts, that is a DeviceError, and so is
  /// every later call.
  void use(const std::function<void()>& work);

 private:
  std::string name_;
  std::mutex& turn_;
  DevicePtr<ggml_backend, ggml_backend_free> backend_;
  /// Empty until ggml fails.
  std::string failure_;
};

}  // namespace hearth::ggml
