#pragma once

#include <exception>
#include <memory>

// ggml reports a lost device by throwing Vulkan's exceptions, and most other faults by ending the process.

namespace hearth::ggml {

/// Unlike ggml's own failures, it leaves the device fit for smaller work.
class OutOfDeviceMemory : public std::exception {};

/// While one lives, ggml_abort() on its thread throws an std::runtime_error. ggml is left halfway through its work, so
/// whatever it was working on must not be used again.
class AbortsThrow {
 public:
  AbortsThrow();
  AbortsThrow(const AbortsThrow&) = delete;
  ~AbortsThrow();

 private:
  bool was_throwing_;
};

/// Frees with `release`. On a lost device that may fail too, and a destructor can only leave the memory where it is.
template <auto release>
struct Releaser {
  template <typename Object>
  void operator()(Object* object) const noexcept try {
    const AbortsThrow guard;
    release(object);
  } catch (const std::exception&) {
    return;
  }
};

template <typename Object, auto release>
using DevicePtr = std::unique_ptr<Object, Releaser<release>>;

}  // namespace hearth::ggml
