#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hearth::serve {

/// A service as multicast DNS shows it on one network.
struct MdnsService {
  /// One label, which also names the service's own host.
  std::string instance;
  int port = 0;
  /// IPv4, in network order.
  std::uint32_t address = 0;
};

/// All of its records. A lifetime of 0 withdraws them.
std::string mdns_announcement(const MdnsService& service, int lifetime_seconds);

/// Nothing if `query` is malformed or about something else. A `one_shot` asker wants its id and questions back.
std::optional<std::string> mdns_answer(const MdnsService& service, std::string_view query, bool one_shot);

constexpr int kMdnsLifetimeSeconds = 120;

}  // namespace hearth::serve
