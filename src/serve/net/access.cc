#include "serve/net/access.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "base/machine.h"
#include "base/text.h"

namespace hearth::serve {
namespace {

/// From a Host header or a URL: in lower case, and without the scheme, the port, brackets or a final dot.
std::string bare_name(std::string_view host) {
  if (const auto scheme = host.find("://"); scheme != std::string_view::npos) host.remove_prefix(scheme + 3);
  host = host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  return lower_case(trim(host, " ./"));
}

bool is_address(const std::string& name) {
  in6_addr address{};
  return ::inet_pton(AF_INET, name.c_str(), &address) == 1 || ::inet_pton(AF_INET6, name.c_str(), &address) == 1;
}

/// Names that public DNS cannot give out.
bool is_private_name(const std::string& name) {
  constexpr std::array kEndings = {".local", ".lan", ".internal", ".home.arpa"};
  return name.find('.') == std::string::npos ||
         std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

std::vector<std::string> offered_keys(const HttpRequest& request) {
  constexpr std::string_view kBearer = "bearer ";
  constexpr std::string_view kProtocolPrefix = "openai-insecure-api-key.";
  std::vector<std::string> keys;
  if (const std::string value = request.header("authorization"); lower_case(value).starts_with(kBearer)) {
    keys.push_back(trim(value.substr(kBearer.size())));
  }
  // A browser cannot put a header on a WebSocket.
  if (!request.wants_websocket) return keys;
  keys.push_back(request.parameter("api_key"));
  std::istringstream protocols(request.header("sec-websocket-protocol"));
  for (std::string protocol; std::getline(protocols >> std::ws, protocol, ',');) {
    if (protocol.starts_with(kProtocolPrefix)) keys.push_back(protocol.substr(kProtocolPrefix.size()));
  }
  return keys;
}

}  // namespace

Access::Access(const Settings& settings, bool on_loopback)
    : key_(settings.api_key),
      hosts_{"localhost", bare_name(host_name()), bare_name(settings.host)},
      on_loopback_(on_loopback) {
  for (const std::string& host : settings.allowed_hosts) hosts_.push_back(bare_name(host));
  for (const std::string& origin : settings.allowed_origins) origins_.push_back(lower_case(trim(origin, " /")));
}

bool Access::is_own_name(const std::string& name) const {
  return name.empty() || is_address(name) || name.ends_with(".localhost") || std::ranges::count(hosts_, name) > 0 ||
         (!on_loopback_ && is_private_name(name));
}

void Access::check_site(const HttpRequest& request) const {
  if (!key_.empty()) return;
  const std::string host = lower_case(request.header("host"));
  if (!is_own_name(bare_name(host))) {
    refuse({403, "host_not_allowed"}, "'{}' is not a name of this server: start it with --allow-host or --api-key",
           bare_name(host));
  }
  if (!request.headers.contains("origin")) return;
  const std::string origin = lower_case(request.header("origin"));
  if (origin != "http://" + host && origin != "https://" + host && std::ranges::count(origins_, origin) == 0) {
    refuse({403, "origin_not_allowed"},
           "pages of '{}' may not use this server: start it with --allow-origin or --api-key", origin);
  }
}

void Access::check_key(const HttpRequest& request) const {
  const auto matches = [this](const std::string& key) {
    return key.size() == key_.size() && ::CRYPTO_memcmp(key.data(), key_.data(), key.size()) == 0;
  };
  if (!key_.empty() && std::ranges::none_of(offered_keys(request), matches)) {
    refuse({401, "invalid_api_key"}, "the API key is missing or wrong: send it as 'Authorization: Bearer KEY'");
  }
}

}  // namespace hearth::serve
