#include "serve/net/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

namespace hearth::serve {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kBufferBytes = 32 << 10;
constexpr std::chrono::seconds kLinger{2};

/// False at the deadline.
bool wait_until(std::span<pollfd> watched, Clock::time_point deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0) return false;
    if (::poll(watched.data(), watched.size(), static_cast<int>(std::min<std::int64_t>(left, INT_MAX))) > 0)
      return true;
  }
}

bool has_event(int descriptor, short events) {
  pollfd watched{descriptor, events, 0};
  return ::poll(&watched, 1, 0) > 0;
}

}  // namespace

Connection::Connection(FileDescriptor socket, std::string peer, std::chrono::seconds timeout, int draining)
    : socket_(std::move(socket)),
      peer_(std::move(peer)),
      timeout_(timeout),
      draining_(draining),
      buffer_(kBufferBytes, '\0') {}

bool Connection::fill() {
  const Clock::time_point deadline = deadline_.value_or(Clock::now() + timeout_);
  while (unread_.empty()) {
    std::array<pollfd, 2> watched{{{socket_.get(), POLLIN, 0}, {between_requests_ ? draining_ : -1, POLLIN, 0}}};
    timed_out_ = !wait_until(watched, deadline);
    if (watched[0].revents == 0 || is_cut_off_) return false;
    const ssize_t count = ::recv(socket_.get(), buffer_.data(), buffer_.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) return false;
    unread_ = {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
  }
  return true;
}

std::size_t Connection::read_some(std::span<char> bytes) {
  if (bytes.empty() || !fill()) return 0;
  const std::size_t count = unread_.copy(bytes.data(), bytes.size());
  unread_.remove_prefix(count);
  return count;
}

std::size_t Connection::read_all(std::span<char> bytes) {
  std::size_t done = 0;
  while (const std::size_t count = read_some(bytes.subspan(done))) done += count;
  return done;
}

bool Connection::append_to(std::string& bytes) {
  if (!fill()) return false;
  bytes += std::exchange(unread_, {});
  return true;
}

bool Connection::await_bytes(std::chrono::milliseconds time) const {
  std::array<pollfd, 2> watched{{{socket_.get(), POLLIN, 0}, {between_requests_ ? draining_ : -1, POLLIN, 0}}};
  return !unread_.empty() || wait_until(watched, Clock::now() + time);
}

bool Connection::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(count);
      continue;
    }
    pollfd watched{socket_.get(), POLLOUT, 0};
    if (errno == EAGAIN && wait_until({&watched, 1}, Clock::now() + timeout_)) continue;
    // A client that reads nothing is as good as gone.
    ::shutdown(socket_.get(), SHUT_RDWR);
    return false;
  }
  return true;
}

bool Connection::await_request() {
  const bool before = std::exchange(between_requests_, true);
  const bool arrived = fill();
  between_requests_ = before;
  return arrived;
}

void Connection::set_deadline(bool on) { deadline_ = on ? std::optional(Clock::now() + timeout_) : std::nullopt; }

bool Connection::has_hung_up() const { return has_event(socket_.get(), POLLRDHUP); }
bool Connection::is_broken() const { return is_cut_off_ || has_event(socket_.get(), 0); }
bool Connection::is_draining() const { return has_event(draining_, POLLIN); }

void Connection::cut_off() {
  is_cut_off_ = true;
  ::shutdown(socket_.get(), SHUT_RD);
}

void Connection::linger() {
  ::shutdown(socket_.get(), SHUT_WR);
  deadline_ = Clock::now() + kLinger;
  between_requests_ = true;
  unread_ = {};
  while (fill()) unread_ = {};
}

}  // namespace hearth::serve
