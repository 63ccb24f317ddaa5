#include "hub/http.h"

#include <curl/curl.h>

#include <array>
#include <cctype>
#include <charconv>
#include <ctime>
#include <exception>
#include <utility>

#include "base/caller.h"
#include "base/fail.h"
#include "base/text.h"

namespace hearth::hub {
namespace {

/// What libcurl's callbacks work on. Exceptions must not pass through C, so they wait here.
struct Exchange {
  CURL* curl;
  const HttpRequest& request;
  HttpResponse response;
  bool stopped = false;
  std::exception_ptr exception;

  void take_header(std::string_view line) {
    if (line.starts_with("HTTP/")) {
      response = {};
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      response.headers[lower_case(line.substr(0, colon))] = trim(line.substr(colon + 1));
    } else {  // The blank line after the headers.
      long status = 0;
      curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
      response.status = static_cast<int>(status);
      stopped = status / 100 == 3 && response.headers.contains(request.stop_at_header);
    }
  }

  void take_body(std::string_view piece) {
    if (response.status / 100 == 2) request.on_body(response, piece);
  }
};

template <void (Exchange::*take)(std::string_view)>
std::size_t callback(char* data, std::size_t /*always one*/, std::size_t size, void* context) {
  auto& exchange = *static_cast<Exchange*>(context);
  try {
    (exchange.*take)({data, size});
  } catch (...) {
    exchange.exception = std::current_exception();
  }
  return exchange.stopped || exchange.exception ? CURL_WRITEFUNC_ERROR : size;
}

/// As curl_easy_perform(), which could not be cancelled while the server is silent.
CURLcode perform(CURLM* transfers, CURL* curl) {
  const auto remove = [transfers](CURL* added) { curl_multi_remove_handle(transfers, added); };
  const std::unique_ptr<CURL, decltype(remove)> added(curl, remove);
  CURLMcode status = curl_multi_add_handle(transfers, curl);
  for (int count = 0; status == CURLM_OK; Caller::check()) {
    status = curl_multi_perform(transfers, &count);
    if (const CURLMsg* ending = curl_multi_info_read(transfers, &count)) return ending->data.result;
    curl_multi_poll(transfers, nullptr, 0, static_cast<int>(kCancellationDelay.count()), nullptr);
  }
  fail("libcurl failed: {}", curl_multi_strerror(status));
}

bool may_pass(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
      return true;
    default:
      return false;
  }
}

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

void HttpResponse::fail_with(const std::string& message) const {
  if (status != 408 && status != 429 && status < 500) throw Error(message);
  // As in `Retry-After: 55`, `Retry-After: DATE` or `RateLimit: "api";r=0;t=55`. The last comes with any answer.
  const std::string limit = status == 429 ? header("ratelimit") : "";
  const std::size_t field = limit.rfind("t=");
  const std::string asked = field == std::string::npos ? header("retry-after") : limit.substr(field + 2);
  std::int64_t seconds = 0;
  if (std::from_chars(asked.data(), asked.data() + asked.size(), seconds).ec != std::errc())
    seconds = curl_getdate(asked.c_str(), nullptr) - std::time(nullptr);
  throw TransientError(message, std::chrono::seconds(std::max<std::int64_t>(seconds, 0)));
}

HttpSession::HttpSession(std::string bearer_token, std::string certificate_bundle)
    : bearer_token_(std::move(bearer_token)),
      certificate_bundle_(std::move(certificate_bundle)),
      curl_(curl_easy_init(), curl_easy_cleanup),
      transfers_(curl_multi_init(), [](void* transfers) { curl_multi_cleanup(transfers); }) {
  if (!curl_ || !transfers_) fail("libcurl cannot start");
}

HttpResponse HttpSession::send(const HttpRequest& request) {
  CURL* curl = curl_.get();
  Exchange exchange{.curl = curl, .request = request};
  std::array<char, CURL_ERROR_SIZE> detail{};
  const std::string range = std::format("{}-", request.first_byte);
  const long timeout = request.timeout.count();

  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_NOBODY, request.on_body ? 0L : 1L);
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "hearth");
  // Sizes and ranges must count the file's own bytes.
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, callback<&Exchange::take_header>);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &exchange);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, callback<&Exchange::take_body>);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
  if (request.first_byte > 0) curl_easy_setopt(curl, CURLOPT_RANGE, range.c_str());
  if (!certificate_bundle_.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, certificate_bundle_.c_str());
  // libcurl leaves this header out once a redirect changes the scheme, host or port.
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> authorization(
      curl_slist_append(nullptr, ("Authorization: Bearer " + bearer_token_).c_str()), curl_slist_free_all);
  if (!bearer_token_.empty()) curl_easy_setopt(curl, CURLOPT_HTTPHEADER, authorization.get());

  const CURLcode code = perform(transfers_.get(), curl);
  curl_easy_reset(curl);  // It holds pointers to this call's variables.
  if (exchange.exception) std::rethrow_exception(exchange.exception);
  if (code == CURLE_OK || exchange.stopped) return std::move(exchange.response);
  const std::string message = std::format("{}: {}", request.url, detail[0] ? detail.data() : curl_easy_strerror(code));
  if (may_pass(code)) throw TransientError(message);
  throw Error(message);
}

HttpRequest ranged_get(std::string url, std::chrono::seconds timeout, std::uint64_t first_byte, Sink sink) {
  auto pass_on = [first_byte, sink = std::move(sink), received = std::uint64_t{0}](const HttpResponse& response,
                                                                                   std::string_view piece) mutable {
    sink((response.status == 206 ? first_byte : 0) + received, piece);
    received += piece.size();
  };
  return {.url = std::move(url), .timeout = timeout, .first_byte = first_byte, .on_body = std::move(pass_on)};
}

std::string encode_path(std::string_view path) {
  std::string encoded;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    encoded += plain ? std::string(1, c) : std::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace hearth::hub
