#include "serve/refusal.h"

#include "api/devices.h"
#include "base/text.h"
#include "formats/valid_utf8.h"
#include "relay/loopback.h"

namespace hearth::serve {
namespace {

/// A message may quote a client's value, which can be any bytes and of any length.
std::string presentable(const std::string& message) {
  constexpr std::size_t kKeptAtEachEnd = 400;
  const std::string text = replaced(message, std::string_view("\0", 1), "\\0");
  if (text.size() <= 2 * kKeptAtEachEnd) return formats::valid_utf8(text);
  return formats::valid_utf8(text.substr(0, kKeptAtEachEnd) + "..." + text.substr(text.size() - kKeptAtEachEnd));
}

}  // namespace

Refusal::Refusal(Fault fault, const std::string& message) : Error(presentable(message)), fault(std::move(fault)) {}

Refusal Refusal::from(const std::exception& error) {
  if (is_cutting_off_requests)
    return {{503, "server_stopping"}, "the server is stopping, and its --drain-timeout ran out before this was done"};
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
    return {{503, "out_of_memory"}, "the server is out of memory: lower its --memory-budget or --max-queue"};
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return *refusal;
  if (dynamic_cast<const PromptTooLong*>(&error) != nullptr)
    return {{400, "context_length_exceeded", "messages"}, error.what()};
  if (dynamic_cast<const BadImage*>(&error) != nullptr) return {{400, "invalid_image", "messages"}, error.what()};
  if (dynamic_cast<const relay::ChildError*>(&error) != nullptr) return {{502, "backend_failed"}, error.what()};
  if (dynamic_cast<const graph::DeviceError*>(&error) != nullptr) return {{502, "device_failed"}, error.what()};
  if (dynamic_cast<const OptionError*>(&error) != nullptr) return {{.code = "invalid_value"}, error.what()};
  if (dynamic_cast<const Cancelled*>(&error) != nullptr) return {{kClientGone, "cancelled"}, error.what()};
  return {{500, "server_error"}, error.what()};
}

}  // namespace hearth::serve
