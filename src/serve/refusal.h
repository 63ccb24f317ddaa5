#pragma once

#include <atomic>
#include <format>
#include <string>

#include "hearth/error.h"

namespace hearth::serve {

/// Only ever logged, since nobody is left to read it.
constexpr int kClientGone = 499;

/// Set once the server has stopped waiting for its requests. Whatever fails from then on has failed for that reason.
inline std::atomic<bool> is_cutting_off_requests = false;

/// How the protocols tell one failure from another.
struct Fault {
  int status = 400;
  std::string code = "invalid_request";
  /// The field that is wrong, and the model that was asked for, where they matter.
  std::string param;
  std::string model;
};

/// A request that will not be done. Each protocol words it in its own way.
class Refusal : public Error {
 public:
  Refusal(Fault fault, const std::string& message);

  /// Any failure as a client should see it.
  static Refusal from(const std::exception& error);

  Fault fault;
};

template <typename... Args>
[[noreturn]] void refuse(Fault fault, std::format_string<Args...> message, Args&&... args) {
  throw Refusal(std::move(fault), std::format(message, std::forward<Args>(args)...));
}

}  // namespace hearth::serve
