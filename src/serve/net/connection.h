#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"

namespace hearth::serve {

/// One client's socket. No call waits on a silent client for longer than the timeout.
class Connection {
 public:
  /// `draining` becomes readable when the server starts to stop.
  Connection(FileDescriptor socket, std::string peer, std::chrono::seconds timeout, int draining);

  /// At least a byte, or 0 once the client has closed, timed out or failed.
  std::size_t read_some(std::span<char> bytes);
  /// Fewer only for those same reasons.
  std::size_t read_all(std::span<char> bytes);
  /// As read_some(), onto the end of `bytes`.
  bool append_to(std::string& bytes);
  /// False if a read would still wait after this time.
  bool await_bytes(std::chrono::milliseconds time) const;
  /// False if the client has gone. Any thread may call it.
  bool write(std::string_view bytes) const;

  /// Waits for the next request's first byte. False if there will be none.
  bool await_request();
  /// While set, a read that would wait gives up when the server starts to stop.
  void set_between_requests(bool between) { between_requests_ = between; }
  /// While set, the timeout counts for all reads together, so that a trickle cannot hold the connection.
  void set_deadline(bool on);

  /// Whether the client has stopped sending, as it has when it disconnects.
  bool has_hung_up() const;
  /// Whether nothing more can reach the client either.
  bool is_broken() const;
  bool is_draining() const;
  bool timed_out() const { return timed_out_; }

  /// Ends its work as if the client had left, but a last reply can still be written. Any thread may call it.
  void cut_off();
  /// Lets the client read the last reply, which closing with its bytes unread would destroy.
  void linger();

  int descriptor() const { return socket_.get(); }
  const std::string& peer() const { return peer_; }
  std::chrono::seconds timeout() const { return timeout_; }

 private:
  bool fill();

  FileDescriptor socket_;
  std::string peer_;
  std::chrono::seconds timeout_;
  int draining_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  bool between_requests_ = false;
  bool timed_out_ = false;
  std::atomic<bool> is_cut_off_ = false;
  std::string buffer_;
  std::string_view unread_;
};

}  // namespace hearth::serve
