#include "backends/ggml/failures.h"

#include <ggml.h>

#include <cstdio>
#include <stdexcept>
#include <utility>

namespace hearth::ggml {
namespace {

thread_local bool throws_on_abort = false;

/// ggml ends the process if this returns.
void on_abort(const char* message) {
  if (throws_on_abort) throw std::runtime_error(message);
  std::fprintf(stderr, "%s\n", message);
}

}  // namespace

AbortsThrow::AbortsThrow() : was_throwing_(std::exchange(throws_on_abort, true)) {
  [[maybe_unused]] static const ggml_abort_callback_t kReplaced = ggml_set_abort_callback(on_abort);
}

AbortsThrow::~AbortsThrow() { throws_on_abort = was_throwing_; }

}  // namespace hearth::ggml
