#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "hearth/hearth.h"

namespace hearth::c_api {

using Json = nlohmann::json;

/// A C caller's callback.
class Events {
 public:
  Events(hearth_callback callback, void* context) : callback_(callback), context_(context) {}

  /// Throws Cancelled if the callback asks for that.
  void send(const char* event, const Json& data) const;
  /// For a callback of the C++ options.
  std::function<void(const std::string&)> sender(const char* event) const;
  std::function<bool()> should_cancel() const;

 private:
  hearth_callback callback_;
  void* context_;
};

/// Runs one function of the C API, and turns what it throws into a status.
hearth_status guarded(const std::function<void()>& work) noexcept;

/// For hearth_free().
char* to_result(const Json& value);

template <typename T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail<OptionError>("'{}' is null", name);
  return pointer;
}

}  // namespace hearth::c_api
