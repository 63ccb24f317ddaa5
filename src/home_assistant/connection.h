#pragma once

#include <chrono>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <stop_token>
#include <string>

#include "hearth/error.h"

namespace hearth::home_assistant {

struct Address {
  /// `url` is the one that a browser opens. Anything else is an OptionError, as is a missing token.
  static Address from(const std::string& url, const std::string& token);

  /// Of the WebSocket. It holds no secret, so it may be logged.
  std::string url;
  std::string token;
};

/// Home Assistant answered a command with an error.
class Refused : public Error {
 public:
  using Error::Error;
};

/// A session of Home Assistant's WebSocket API. Failures throw Error, whose text never holds the token.
class Connection {
 public:
  /// Connects and signs in. `stop` ends any wait with Cancelled.
  Connection(Address address, std::stop_token stop);

  /// Sends a command, and waits for its result.
  nlohmann::json call(nlohmann::json command);
  /// Whether a subscribed event has come since the last call of this, or comes within the time.
  bool take_event(std::chrono::milliseconds wait);

 private:
  using Deadline = std::chrono::steady_clock::time_point;

  void send(const nlohmann::json& message);
  std::optional<nlohmann::json> receive(Deadline deadline);
  nlohmann::json receive_reply();
  bool wait_for_socket(short event, Deadline deadline) const;
  std::string quoted(const nlohmann::json& text) const;

  Address address_;
  std::stop_token stop_;
  std::unique_ptr<void, void (*)(void*)> curl_;
  std::string partial_message_;
  int last_id_ = 0;
  bool has_event_ = false;
};

}  // namespace hearth::home_assistant
