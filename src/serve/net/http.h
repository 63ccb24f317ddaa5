#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "serve/net/connection.h"
#include "serve/telemetry.h"

namespace hearth::serve {

using Headers = std::map<std::string, std::string>;
using Receiver = std::function<void(std::string_view bytes)>;
using PartStarter = std::function<void(const std::string& name, const std::string& file_name)>;

struct HttpRequest {
  /// Empty if it is absent. `name` is in lower case.
  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
  std::string parameter(const std::string& name) const { return query.contains(name) ? query.at(name) : ""; }
  std::function<bool()> has_left() const {
    return [&client = connection] { return client.has_hung_up(); };
  }

  Connection& connection;
  RequestRecord& record;
  std::string method;
  std::string path;
  Headers headers;
  std::map<std::string, std::string> query;
  bool is_multipart = false;
  bool wants_websocket = false;
  /// What a route's final "*" stood for.
  std::string tail;
  /// Reads the body once, and calls the starter before each part of a multipart one. False if it is malformed or cut.
  std::function<bool(const PartStarter&, const Receiver&)> read_body;
};

struct WebSocket {
  /// Nothing once the socket has closed.
  std::function<std::optional<std::string>()> receive;
  /// Throws Cancelled if the client has gone, as a stream's Receiver does.
  std::function<void(const std::string&)> send;
};

struct HttpResponse {
  int status = 200;
  std::string type;
  std::string body;
  Headers headers;
  /// In place of a body. The request outlives both.
  std::function<void(const Receiver& send)> stream;
  std::function<void(const WebSocket&)> websocket;
};

}  // namespace hearth::serve
