#include "backends/ggml/session.h"

#include <map>

#include "base/fail.h"
#include "base/machine.h"
#include "graph/backend.h"

namespace hearth::ggml {
namespace {

/// ggml does not promise that two threads may use one device.
std::mutex& turn_of(ggml_backend_dev_t device) {
  static std::mutex mutex;
  static std::map<ggml_backend_dev_t, std::mutex> turns;
  const std::scoped_lock lock(mutex);
  return turns[device];
}

}  // namespace

Session::Session(ggml_backend_dev_t device, const ModelOptions& options)
    : name_(options.device), turn_(turn_of(device)) {
  use([&] {
    backend_.reset(ggml_backend_dev_init(device, nullptr));
    if (!backend_) fail<graph::DeviceError>("{}: the device does not start", name_);
    void* set_threads =
        ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(device), "ggml_backend_set_n_threads");
    if (set_threads != nullptr) {
      reinterpret_cast<ggml_backend_set_n_threads_t>(set_threads)(
          backend_.get(), options.threads > 0 ? options.threads : default_thread_count());
    }
  });
}

Session::~Session() {
  // Freeing it would wait for the work that it was in the middle of.
  if (!failure_.empty()) std::ignore = backend_.release();
}

void Session::use(const std::function<void()>& work) {
  const std::scoped_lock turn(turn_);
  if (!failure_.empty()) fail<graph::DeviceError>("{}: failed earlier ({}); load the model again", name_, failure_);
  try {
    const AbortsThrow guard;
    work();
  } catch (const Error&) {
    throw;
  } catch (const OutOfDeviceMemory&) {
    fail<graph::DeviceError>("{}: too little free memory; a lower --precision or a smaller model may fit", name_);
  } catch (const std::runtime_error& error) {
    failure_ = error.what();
    fail<graph::DeviceError>("{}: {}", name_, failure_);
  }
}

}  // namespace hearth::ggml
