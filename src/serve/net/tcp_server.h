#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "serve/net/connection.h"

namespace hearth::serve {

/// Listens on one port, and gives each connection a thread.
class TcpServer {
 public:
  struct Options {
    std::string host;
    int port = 0;
    int max_connections = 0;
    std::chrono::seconds idle_timeout{};
    /// All that a connection past the limit gets.
    std::string busy_reply;
  };

  /// Binds at once. Clients wait until start().
  explicit TcpServer(Options options);
  /// Closes the connections that are left, and waits for their threads.
  ~TcpServer();

  void start(std::function<void(Connection&)> serve);
  /// Takes no more connections, and closes those that are between requests.
  void drain();
  /// Stops the work of all connections.
  void cut_off();
  int connections() const;

  /// The address and port that it got, in digits.
  const std::string& host() const { return options_.host; }
  int port() const { return options_.port; }
  std::string host_and_port() const;
  bool is_loopback() const;

 private:
  struct Client {
    std::unique_ptr<Connection> connection;
    std::jthread thread;
  };

  void accept_all();
  void add_client(FileDescriptor socket, std::string peer);

  Options options_;
  FileDescriptor listener_;
  FileDescriptor draining_;
  std::function<void(Connection&)> serve_;
  mutable std::mutex mutex_;
  /// One whose connection is null has finished.
  std::list<Client> clients_;
  std::jthread acceptor_;
};

}  // namespace hearth::serve
