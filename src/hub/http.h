#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "hearth/error.h"

namespace hearth::hub {

/// A failure that the same request may not meet again.
class TransientError : public Error {
 public:
  explicit TransientError(const std::string& message, std::chrono::seconds asked_wait = {})
      : Error(message), wait(asked_wait) {}

  /// How long the server asked to be left alone.
  std::chrono::seconds wait;
};

struct HttpResponse {
  int status = 0;
  /// By their names in lower case.
  std::map<std::string, std::string> headers;

  /// Empty if absent.
  std::string header(const std::string& name) const;
  /// For a status from 400 on. The error is a TransientError if another try may succeed.
  [[noreturn]] void fail_with(const std::string& message) const;
};

struct HttpRequest {
  std::string url;
  /// How long the server may stay silent.
  std::chrono::seconds timeout;
  std::uint64_t first_byte = 0;
  /// A redirect that carries this header is returned instead of followed.
  std::string stop_at_header;
  /// Gets the body of a successful response, piece by piece, and may throw. Without it the request is a HEAD.
  std::function<void(const HttpResponse&, std::string_view)> on_body;
};

/// Follows redirects and reuses connections. Only the host and port that a request names get the token.
class HttpSession {
 public:
  HttpSession(std::string bearer_token, std::string certificate_bundle);

  /// Returns whatever status the server gives, and throws if the exchange itself fails.
  HttpResponse send(const HttpRequest& request);

 private:
  std::string bearer_token_;
  std::string certificate_bundle_;
  std::unique_ptr<void, void (*)(void*)> curl_;
  /// Holds the connections.
  std::unique_ptr<void, void (*)(void*)> transfers_;
};

using Sink = std::function<void(std::uint64_t offset, std::string_view piece)>;

/// Asks for the bytes from `first_byte` on. A server that ignores ranges starts at offset 0 instead.
HttpRequest ranged_get(std::string url, std::chrono::seconds timeout, std::uint64_t first_byte, Sink sink);

/// Percent-encodes a URL's path, leaving its slashes.
std::string encode_path(std::string_view path);

}  // namespace hearth::hub
