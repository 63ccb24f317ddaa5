#include "home_assistant/connection.h"

#include <curl/curl.h>
#include <poll.h>

#include <array>
#include <utility>

#include "base/environment.h"
#include "base/fail.h"
#include "base/text.h"
#include "formats/json_file.h"

namespace hearth::home_assistant {
namespace {

using namespace std::chrono_literals;
using formats::member;
using nlohmann::json;

constexpr auto kConnectTimeout = 5s;
constexpr auto kReplyTimeout = 20s;
constexpr std::size_t kMaxMessageBytes = 128 << 20;

int abort_if_stopped(void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

}  // namespace

Address Address::from(const std::string& url, const std::string& token) {
  const std::size_t colon = url.find("://");
  const std::string scheme = lower_case(url.substr(0, colon));
  // The URL is not quoted, in case it holds the token.
  if (colon == url.npos || (scheme != "http" && scheme != "https" && scheme != "ws" && scheme != "wss") ||
      url.find_first_of("@?# ") != url.npos || trim(url.substr(colon + 3), "/").empty()) {
    fail<OptionError>(
        "--home-assistant takes an address such as http://homeassistant.local:8123, with no password or query");
  }
  if (trim(token).empty())
    fail<OptionError>(
        "--home-assistant needs an administrator's long-lived access token in HEARTH_HOME_ASSISTANT_TOKEN");
  std::string rest = trim(url.substr(colon + 3), "/");
  if (!rest.ends_with("/websocket")) rest += rest.ends_with("/api") ? "/websocket" : "/api/websocket";
  return {(scheme == "https" || scheme == "wss" ? "wss://" : "ws://") + rest, trim(token)};
}

Connection::Connection(Address address, std::stop_token stop)
    : address_(std::move(address)), stop_(std::move(stop)), curl_(curl_easy_init(), curl_easy_cleanup) {
  CURL* curl = curl_.get();
  if (curl == nullptr) fail("libcurl cannot start");
  curl_easy_setopt(curl, CURLOPT_URL, address_.url.c_str());
  curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 2L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, static_cast<long>(kConnectTimeout.count()));
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, abort_if_stopped);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop_);
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const auto bundle = environment_variable(variable)) curl_easy_setopt(curl, CURLOPT_CAINFO, bundle->c_str());
  }
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) fail("{}", curl_easy_strerror(code));

  if (member(receive_reply(), "type") != "auth_required") fail("it does not answer as Home Assistant does");
  send({{"type", "auth"}, {"access_token", address_.token}});
  if (member(receive_reply(), "type") != "auth_ok") fail("it refuses the token in HEARTH_HOME_ASSISTANT_TOKEN");
}

json Connection::call(json command) {
  command["id"] = ++last_id_;
  send(command);
  for (const Deadline deadline = std::chrono::steady_clock::now() + kReplyTimeout;;) {
    std::optional<json> reply = receive(deadline);
    if (!reply) fail("no answer in {}", kReplyTimeout);
    if (member(*reply, "type") != "result" || member(*reply, "id") != last_id_) continue;
    if (member(*reply, "success") == true) return std::move((*reply)["result"]);
    const json& error = member(*reply, "error");
    if (member(error, "code") == "unauthorized") fail("the token is not an administrator's");
    fail<Refused>("it refuses {}: {}", command["type"].dump(), quoted(member(error, "message")));
  }
}

bool Connection::take_event(std::chrono::milliseconds wait) {
  if (!has_event_) receive(std::chrono::steady_clock::now() + wait);
  return std::exchange(has_event_, false);
}

std::string Connection::quoted(const json& text) const {
  return text.is_string() ? replaced(text.get<std::string>(), address_.token, "[token]").substr(0, 200) : "";
}

void Connection::send(const json& message) {
  const std::string text = message.dump(-1, ' ', false, json::error_handler_t::replace);
  const Deadline deadline = std::chrono::steady_clock::now() + kReplyTimeout;
  for (std::string_view rest = text; !rest.empty();) {
    std::size_t sent = 0;
    const CURLcode code = curl_ws_send(curl_.get(), rest.data(), rest.size(), &sent, 0, CURLWS_TEXT);
    rest.remove_prefix(sent);
    if (code != CURLE_OK && (code != CURLE_AGAIN || !wait_for_socket(POLLOUT, deadline)))
      fail("{}", curl_easy_strerror(code));
  }
}

json Connection::receive_reply() {
  std::optional<json> reply = receive(std::chrono::steady_clock::now() + kConnectTimeout);
  if (!reply) fail("no answer in {}", kConnectTimeout);
  return std::move(*reply);
}

std::optional<json> Connection::receive(Deadline deadline) {
  for (std::array<char, 65536> buffer;;) {
    std::size_t count = 0;
    const curl_ws_frame* frame = nullptr;
    const CURLcode code = curl_ws_recv(curl_.get(), buffer.data(), buffer.size(), &count, &frame);
    if (code == CURLE_AGAIN) {
      if (!wait_for_socket(POLLIN, deadline)) return std::nullopt;
      continue;
    }
    if (code != CURLE_OK || (frame->flags & CURLWS_CLOSE) != 0) fail("the connection was closed");
    if ((frame->flags & (CURLWS_PING | CURLWS_PONG)) != 0) continue;
    if (partial_message_.append(buffer.data(), count).size() > kMaxMessageBytes)
      fail("a message is larger than the limit of {} MB", kMaxMessageBytes >> 20);
    if (frame->bytesleft > 0 || (frame->flags & CURLWS_CONT) != 0) continue;

    json message = json::parse(std::exchange(partial_message_, {}), nullptr, /*allow_exceptions=*/false);
    if (!message.is_object()) fail("it does not answer as Home Assistant does");
    has_event_ |= member(message, "type") == "event";
    return message;
  }
}

bool Connection::wait_for_socket(short event, Deadline deadline) const {
  constexpr int kSliceMs = 10;
  curl_socket_t socket = CURL_SOCKET_BAD;
  curl_easy_getinfo(curl_.get(), CURLINFO_ACTIVESOCKET, &socket);
  for (pollfd wanted{socket, event}; std::chrono::steady_clock::now() < deadline;) {
    if (stop_.stop_requested()) throw Cancelled();
    if (::poll(&wanted, 1, kSliceMs) > 0) return true;
  }
  return false;
}

}  // namespace hearth::home_assistant
