#include "serve/wyoming/zeroconf.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <map>
#include <vector>

#include "base/file_descriptor.h"
#include "base/machine.h"
#include "serve/log.h"
#include "serve/settings.h"
#include "serve/telemetry.h"
#include "serve/wyoming/mdns_message.h"

namespace hearth::serve {
namespace {

using namespace std::chrono_literals;

constexpr int kMdnsPort = 5353;
/// A network may come up, or get a new address, after the server has started.
constexpr auto kRescanInterval = 10s;

sockaddr_in mdns_group() { return {AF_INET, htons(kMdnsPort), {::inet_addr("224.0.0.251")}}; }

/// Home Assistant knows a server by this, so it stays the same from run to run.
std::string instance_name(int port) {
  std::string machine = host_name();
  machine = machine.substr(0, std::min<std::size_t>(machine.find('.'), 40));
  return port == kDefaultWyomingPort ? "hearth-" + machine : std::format("hearth-{}-{}", machine, port);
}

/// The index of each interface that `host` covers, by its address.
std::map<std::uint32_t, int> networks_of(const std::string& host) {
  std::map<std::uint32_t, int> networks;
  ifaddrs* all = nullptr;
  if (::getifaddrs(&all) != 0) return networks;
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET) continue;
    const std::uint32_t address = reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr.s_addr;
    const bool is_loopback = ntohl(address) >> 24 == IN_LOOPBACKNET;
    const bool is_covered = host == "0.0.0.0" || host == "::" || address == ::inet_addr(host.c_str());
    if ((each->ifa_flags & IFF_UP) != 0 && (each->ifa_flags & IFF_MULTICAST) != 0 && is_covered && !is_loopback) {
      networks[address] = static_cast<int>(::if_nametoindex(each->ifa_name));
    }
  }
  ::freeifaddrs(all);
  return networks;
}

/// The service on one network.
class Responder {
 public:
  Responder(MdnsService service, int interface)
      : service_(std::move(service)), socket_(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    const auto set = [this](int level, int name, const auto& value) {
      return ::setsockopt(socket_.get(), level, name, &value, sizeof value) == 0;
    };
    const sockaddr_in group = mdns_group();
    const ip_mreqn membership{group.sin_addr, {service_.address}, interface};
    // Bound to the group alone, it takes nothing from the system's own responder, and hears no other network.
    const bool joined = set(SOL_SOCKET, SO_REUSEADDR, 1) && set(SOL_SOCKET, SO_REUSEPORT, 1) &&
                        set(IPPROTO_IP, IP_MULTICAST_ALL, 0) && set(IPPROTO_IP, IP_MULTICAST_TTL, 255) &&
                        set(IPPROTO_IP, IP_MULTICAST_IF, membership) &&
                        set(IPPROTO_IP, IP_ADD_MEMBERSHIP, membership) &&
                        ::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&group), sizeof group) == 0;
    const std::string cause = std::generic_category().message(errno);
    const char* address = ::inet_ntoa({service_.address});
    joined ? log("announcing {} at {}", service_.instance, address)
           : log("warning: no zeroconf at {}: {}", address, cause);
    if (!joined) socket_ = FileDescriptor();
  }

  int descriptor() const { return socket_.get(); }
  bool is_waiting() const { return announcements_due_ > 0; }
  void withdraw() const { send(mdns_announcement(service_, 0), mdns_group()); }

  void step() {
    std::array<char, 9000> query{};
    sockaddr_in asker{};
    socklen_t size = sizeof asker;
    const ssize_t count =
        ::recvfrom(descriptor(), query.data(), query.size(), 0, reinterpret_cast<sockaddr*>(&asker), &size);
    const bool one_shot = asker.sin_port != htons(kMdnsPort);
    if (const auto answer = mdns_answer(service_, {query.data(), count > 0 ? std::size_t(count) : 0}, one_shot)) {
      if (one_shot) send(*answer, asker);
      if (!one_shot) announcements_due_ = std::max(announcements_due_, 1);
    }
    // The standard allows a record to be multicast once a second.
    if (announcements_due_ == 0 || Clock::now() < quiet_until_) return;
    --announcements_due_;
    quiet_until_ = Clock::now() + 1s;
    send(mdns_announcement(service_, kMdnsLifetimeSeconds), mdns_group());
  }

 private:
  void send(const std::string& message, const sockaddr_in& to) const {
    ::sendto(descriptor(), message.data(), message.size(), 0, reinterpret_cast<const sockaddr*>(&to), sizeof to);
  }

  MdnsService service_;
  FileDescriptor socket_;
  int announcements_due_ = 2;
  Clock::time_point quiet_until_;
};

void respond(const std::stop_token& stop, const std::string& host, int port) {
  const FileDescriptor stopped(::eventfd(0, EFD_CLOEXEC));
  const std::stop_callback wake(stop, [&] { ::eventfd_write(stopped.get(), 1); });
  if (networks_of(host).empty()) log("warning: no zeroconf yet: {} is on no IPv4 network with multicast", host);
  std::map<std::uint32_t, Responder> responders;
  for (Clock::time_point next_scan; !stop.stop_requested();) {
    if (Clock::now() >= next_scan) {
      next_scan = Clock::now() + kRescanInterval;
      const auto networks = networks_of(host);
      std::erase_if(responders, [&](const auto& entry) { return !networks.contains(entry.first); });
      for (const auto& [address, interface] : networks) {
        responders.try_emplace(address, MdnsService{instance_name(port), port, address}, interface);
      }
    }
    std::vector<pollfd> watched = {{stopped.get(), POLLIN, 0}};
    std::chrono::milliseconds wait = kRescanInterval;
    for (auto& [address, responder] : responders) {
      responder.step();
      watched.push_back({responder.descriptor(), POLLIN, 0});
      if (responder.is_waiting()) wait = 100ms;
    }
    ::poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
  }
  for (const auto& [address, responder] : responders) responder.withdraw();
}

}  // namespace

std::jthread announce_wyoming(const std::string& host, int port) { return std::jthread(respond, host, port); }

}  // namespace hearth::serve
