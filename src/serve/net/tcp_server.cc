#include "serve/net/tcp_server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/fail.h"
#include "serve/log.h"

namespace hearth::serve {
namespace {

struct Address {
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  std::pair<std::string, int> in_digits() {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{'0'};
    ::getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    return {host.data(), std::stoi(port.data())};
  }

  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);
};

void set_option(int socket, int level, int name, int value) { ::setsockopt(socket, level, name, &value, sizeof value); }

FileDescriptor listen_on(const std::string& host, int port) {
  const addrinfo wanted{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int status = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found); status != 0) {
    fail<OptionError>("cannot listen on '{}': {}", host, ::gai_strerror(status));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, ::freeaddrinfo);
  // Clients that are given "localhost" all try IPv4, and only some IPv6.
  const addrinfo* chosen = found;
  while (chosen->ai_family != AF_INET && chosen->ai_next != nullptr) chosen = chosen->ai_next;

  FileDescriptor listener(::socket(chosen->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  set_option(listener.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (chosen->ai_family == AF_INET6) set_option(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (!listener || ::bind(listener.get(), chosen->ai_addr, chosen->ai_addrlen) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0) {
    fail_errno(std::format("port {} of {}", port, host), "listen");
  }
  return listener;
}

}  // namespace

TcpServer::TcpServer(Options options)
    : options_(std::move(options)),
      listener_(listen_on(options_.host, options_.port)),
      draining_(::eventfd(0, EFD_CLOEXEC)) {
  Address bound;
  ::getsockname(listener_.get(), bound.get(), &bound.size);
  std::tie(options_.host, options_.port) = bound.in_digits();
}

TcpServer::~TcpServer() {
  drain();
  std::unique_lock lock(mutex_);
  for (const Client& client : clients_) {
    if (client.connection) ::shutdown(client.connection->descriptor(), SHUT_RDWR);
  }
  lock.unlock();
  for (Client& client : clients_) client.thread.join();
}

void TcpServer::start(std::function<void(Connection&)> serve) {
  serve_ = std::move(serve);
  acceptor_ = std::jthread([this] { accept_all(); });
}

void TcpServer::drain() {
  ::eventfd_write(draining_.get(), 1);
  acceptor_ = {};
  listener_ = FileDescriptor();
}

void TcpServer::cut_off() {
  const std::scoped_lock lock(mutex_);
  for (const Client& client : clients_) {
    if (client.connection) client.connection->cut_off();
  }
}

int TcpServer::connections() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count_if(clients_, [](const Client& client) { return client.connection != nullptr; });
}

std::string TcpServer::host_and_port() const {
  return host().find(':') == std::string::npos ? std::format("{}:{}", host(), port())
                                               : std::format("[{}]:{}", host(), port());
}

bool TcpServer::is_loopback() const { return host().starts_with("127.") || host() == "::1"; }

void TcpServer::accept_all() {
  constexpr std::size_t kMaxTurnedAway = 128;
  constexpr int kTidyMs = 1000;
  // Closing these at once would reset them before they had read why.
  std::deque<FileDescriptor> turned_away;
  while (true) {
    std::array<pollfd, 2> watched{{{listener_.get(), POLLIN, 0}, {draining_.get(), POLLIN, 0}}};
    if (::poll(watched.data(), watched.size(), kTidyMs) == 0) turned_away.clear();
    if (watched[1].revents != 0) return;
    {
      const std::scoped_lock lock(mutex_);
      clients_.remove_if([](const Client& client) { return !client.connection; });
    }

    Address peer;
    FileDescriptor socket(::accept4(listener_.get(), peer.get(), &peer.size, SOCK_CLOEXEC));
    if (!socket) {
      // The listener stays readable while descriptors have run out.
      if (errno == EMFILE || errno == ENFILE) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    } else if (connections() < options_.max_connections) {
      add_client(std::move(socket), peer.in_digits().first);
    } else {
      log("{} turned away: port {} has its {} connections", peer.in_digits().first, port(), options_.max_connections);
      ::send(socket.get(), options_.busy_reply.data(), options_.busy_reply.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      ::shutdown(socket.get(), SHUT_WR);
      turned_away.push_back(std::move(socket));
      if (turned_away.size() > kMaxTurnedAway) turned_away.pop_front();
    }
  }
}

void TcpServer::add_client(FileDescriptor socket, std::string peer) {
  set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  const std::scoped_lock lock(mutex_);
  Client& client = clients_.emplace_back(
      std::make_unique<Connection>(std::move(socket), std::move(peer), options_.idle_timeout, draining_.get()));
  const auto serve = [this, &connection = client.connection] {
    try {
      serve_(*connection);
      connection->linger();
    } catch (const std::exception& error) {
      log("{} dropped: {}", connection->peer(), error.what());
    }
    const std::scoped_lock finishing(mutex_);
    connection.reset();
  };
  try {
    client.thread = std::jthread(serve);
  } catch (const std::system_error& error) {
    log("{} dropped: cannot start a thread: {}", client.connection->peer(), error.what());
    clients_.pop_back();
  }
}

}  // namespace hearth::serve
