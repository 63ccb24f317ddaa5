#include "c_api/call.h"

#include <chrono>
#include <cstring>

#include "base/version.h"

namespace hearth::c_api {
namespace {

thread_local std::string last_error;

std::string to_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

hearth_status status_of(const std::exception& error) {
  if (dynamic_cast<const PromptTooLong*>(&error) != nullptr) return HEARTH_PROMPT_TOO_LONG;
  if (dynamic_cast<const OptionError*>(&error) != nullptr) return HEARTH_OPTION_ERROR;
  if (dynamic_cast<const BadImage*>(&error) != nullptr) return HEARTH_BAD_IMAGE;
  return dynamic_cast<const Cancelled*>(&error) != nullptr ? HEARTH_CANCELLED : HEARTH_ERROR;
}

}  // namespace

void Events::send(const char* event, const Json& data) const {
  if (callback_ != nullptr && callback_(context_, event, to_text(data).c_str()) != 0) throw Cancelled();
}

std::function<void(const std::string&)> Events::sender(const char* event) const {
  return [events = *this, event](const std::string& text) { events.send(event, text); };
}

std::function<bool()> Events::should_cancel() const {
  using Clock = std::chrono::steady_clock;
  // A callback into another language may have to wait for its interpreter's lock.
  constexpr std::chrono::milliseconds kInterval(50);
  return [events = *this, next = Clock::now() + kInterval, kInterval]() mutable {
    if (events.callback_ == nullptr || Clock::now() < next) return false;
    next = Clock::now() + kInterval;
    return events.callback_(events.context_, "poll", "null") != 0;
  };
}

hearth_status guarded(const std::function<void()>& work) noexcept {
  try {
    work();
    return HEARTH_OK;
  } catch (const std::exception& error) {
    last_error = message_of(error);
    return status_of(error);
  }
}

char* to_result(const Json& value) {
  char* text = ::strdup(to_text(value).c_str());
  if (text == nullptr) throw std::bad_alloc();
  return text;
}

}  // namespace hearth::c_api

const char* hearth_version() {
  static const std::string version(hearth::kVersion);
  return version.c_str();
}

const char* hearth_last_error() { return hearth::c_api::last_error.c_str(); }

void hearth_free(char* result) { std::free(result); }
