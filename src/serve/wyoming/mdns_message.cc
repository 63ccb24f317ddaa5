#include "serve/wyoming/mdns_message.h"

#include <arpa/nameser.h>
#include <resolv.h>

#include <array>
#include <sstream>
#include <vector>

#include "base/text.h"

namespace hearth::serve {
namespace {

const std::string kServiceType = "_wyoming._tcp.local";
const std::string kAllServices = "_services._dns-sd._udp.local";

struct Record {
  std::string name;
  int type = 0;
  std::string data;
};

std::string two_bytes(int value) { return {static_cast<char>(value >> 8), static_cast<char>(value)}; }

std::string labels(const std::string& name) {
  std::string bytes;
  std::istringstream parts(name);
  for (std::string label; std::getline(parts, label, '.');) bytes += static_cast<char>(label.size()) + label;
  return bytes + '\0';
}

std::vector<Record> records_of(const MdnsService& service) {
  const std::string instance = service.instance + '.' + kServiceType;
  const std::string host = service.instance + ".local";
  return {{kServiceType, ns_t_ptr, labels(instance)},
          {instance, ns_t_srv, two_bytes(0) + two_bytes(0) + two_bytes(service.port) + labels(host)},
          {instance, ns_t_txt, std::string(1, '\0')},
          {host, ns_t_a, {reinterpret_cast<const char*>(&service.address), sizeof service.address}},
          {kAllServices, ns_t_ptr, labels(kServiceType)}};
}

/// `echo` is a one-shot query's header and questions, or empty.
std::string response(const MdnsService& service, int lifetime_seconds, std::string_view echo) {
  constexpr int kAuthoritativeAnswer = 0x8400;
  constexpr int kReplacesCached = 0x8000;
  const std::vector<Record> records = records_of(service);
  std::string bytes = echo.empty() ? std::string(NS_HFIXEDSZ, '\0') : std::string(echo);
  bytes.replace(2, 2, two_bytes(kAuthoritativeAnswer));
  bytes.replace(6, 6, two_bytes(static_cast<int>(records.size())) + two_bytes(0) + two_bytes(0));
  for (const auto& [name, type, data] : records) {
    const bool ours_alone = type != ns_t_ptr && echo.empty();
    bytes += labels(name) + two_bytes(type) + two_bytes(ns_c_in | (ours_alone ? kReplacesCached : 0)) + two_bytes(0) +
             two_bytes(lifetime_seconds) + two_bytes(static_cast<int>(data.size())) + data;
  }
  return bytes;
}

}  // namespace

std::string mdns_announcement(const MdnsService& service, int lifetime_seconds) {
  return response(service, lifetime_seconds, {});
}

std::optional<std::string> mdns_answer(const MdnsService& service, std::string_view query, bool one_shot) {
  constexpr int kOneShotLifetimeSeconds = 10;
  const auto* begin = reinterpret_cast<const unsigned char*>(query.data());
  const auto* end = begin + query.size();
  const bool is_query = query.size() >= NS_HFIXEDSZ && (begin[2] & 0xF8) == 0;
  if (!is_query) return std::nullopt;

  const std::vector<Record> records = records_of(service);
  bool is_for_us = false;
  const unsigned char* at = begin + NS_HFIXEDSZ;
  for (int left = begin[4] << 8 | begin[5]; left > 0; --left) {
    std::array<char, NS_MAXDNAME> name{};
    // Not dn_expand(): AddressSanitizer wraps that, and cannot find the old glibc's symbol that we link against.
    const int length = ::ns_name_uncompress(begin, end, at, name.data(), name.size());
    if (length < 0 || end - at < length + NS_QFIXEDSZ) return std::nullopt;
    const int type = at[length] << 8 | at[length + 1];
    at += length + NS_QFIXEDSZ;
    for (const Record& record : records) {
      is_for_us |= lower_case(name.data()) == lower_case(record.name) && (type == record.type || type == ns_t_any);
    }
  }
  if (!is_for_us) return std::nullopt;
  if (one_shot) return response(service, kOneShotLifetimeSeconds, query.substr(0, at - begin));
  return mdns_announcement(service, kMdnsLifetimeSeconds);
}

}  // namespace hearth::serve
