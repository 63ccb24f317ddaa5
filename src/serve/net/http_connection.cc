// The one file that sees Boost.Beast, which parses requests and WebSocket frames. Sockets, threads and routes are
// Hearth's own, so that both ports share their limits and their way of stopping.

#include "serve/net/http_connection.h"

#include <curl/curl.h>

#include <boost/asio/io_context.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <sstream>

#include "base/caller.h"
#include "base/text.h"
#include "serve/log.h"
#include "serve/net/multipart.h"
#include "serve/net/replies.h"
#include "serve/settings.h"

namespace hearth::serve {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using boost::beast::error_code;

constexpr std::size_t kMaxUrlBytes = 8192;
constexpr std::ptrdiff_t kMaxHeaders = 100;
/// Browsers send every cookie of "localhost", whichever program set it.
constexpr std::size_t kMaxHeaderBytes = 32 << 10;
constexpr std::size_t kMaxHeadBytes = kMaxUrlBytes + kMaxHeaders * kMaxHeaderBytes;
constexpr std::size_t kPieceBytes = 32 << 10;

/// A Connection as the blocking stream that Beast's WebSocket works on.
class WebSocketWire {
 public:
  using executor_type = asio::io_context::executor_type;

  /// `unread` came after the request's head.
  WebSocketWire(Connection& connection, std::string& unread) : connection_(connection), unread_(unread) {}

  executor_type get_executor() { return context_.get_executor(); }

  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers, error_code& error) {
    error = {};
    if (asio::buffer_size(buffers) == 0) return 0;
    if (unread_.empty()) {
      // A client that only listens stays connected by answering pings.
      if (!connection_.await_bytes(std::chrono::milliseconds(connection_.timeout()) / 2)) write_control(kPing, "");
      connection_.append_to(unread_);
    }
    if (unread_.empty()) error = asio::error::eof;
    const std::size_t count = asio::buffer_copy(buffers, asio::buffer(unread_));
    unread_.erase(0, count);
    return count;
  }

  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers, error_code& error) {
    std::string bytes(asio::buffer_size(buffers), '\0');
    asio::buffer_copy(asio::buffer(bytes), buffers);
    error = connection_.write(bytes) ? error_code() : asio::error::broken_pipe;
    return error ? 0 : bytes.size();
  }

  // Beast asks for these forms too, and calls neither.
  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers);
  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers);

  /// Beast sends nothing once a read has failed, and gives no reason for a message that is too long.
  void close(websocket::close_code code, const std::string& reason) {
    if (std::exchange(is_closed_, true)) return;
    write_control(kClose, std::string{static_cast<char>(code >> 8), static_cast<char>(code & 0xFF)} + reason);
  }

  /// Beast calls this once it has sent a close frame itself.
  friend void teardown(boost::beast::role_type /*role*/, WebSocketWire& wire, error_code& error) {
    wire.is_closed_ = true;
    error = {};
  }

 private:
  static constexpr char kClose = '\x88';
  static constexpr char kPing = '\x89';

  void write_control(char kind, const std::string& payload) const {
    connection_.write(std::string{kind, static_cast<char>(payload.size())} + payload);
  }

  Connection& connection_;
  std::string& unread_;
  asio::io_context context_;
  bool is_closed_ = false;
};

std::string percent_decoded(const std::string& text) {
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded(curl_easy_unescape(nullptr, text.c_str(), 0, &size),
                                                            curl_free);
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::map<std::string, std::string> parse_query(const std::string& query) {
  std::map<std::string, std::string> parameters;
  std::istringstream pairs(replaced(query, "+", " "));
  for (std::string pair; std::getline(pairs, pair, '&');) {
    const std::size_t equals = std::min(pair.find('='), pair.size());
    parameters.emplace(percent_decoded(pair.substr(0, equals)),
                       percent_decoded(pair.substr(std::min(equals + 1, pair.size()))));
  }
  return parameters;
}

std::string head_of(const HttpResponse& response, const Headers& framing) {
  std::string head = std::format("HTTP/1.1 {} {}\r\n", response.status,
                                 std::string_view(http::obsolete_reason(http::int_to_status(response.status))));
  for (const Headers& headers : {framing, response.headers}) {
    for (const auto& [name, value] : headers) head += std::format("{}: {}\r\n", name, with_single_spaces(value));
  }
  if (!response.type.empty()) head += std::format("Content-Type: {}\r\n", response.type);
  return head + "\r\n";
}

/// One request and its reply.
class Exchange {
 public:
  /// `unread` holds what has been received and not yet parsed, from one exchange to the next.
  Exchange(Connection& connection, std::string& unread)
      : record{.peer = connection.peer(), .route = "(malformed)"},
        connection_(connection),
        unread_(unread),
        request_{.connection = connection, .record = record} {
    parser_.header_limit(kMaxHeadBytes);
    // Each route has its own limit.
    parser_.body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  /// Whether the connection can take another.
  bool run(const std::function<HttpResponse(HttpRequest&)>& respond) {
    if (const std::optional<Refusal> refusal = read_head()) {
      connection_.write(closing_reply(refusal_reply(*refusal, record)));
      return false;
    }
    const Caller client(request_.has_left(), log_warning);
    const HttpResponse response = respond(request_);
    record.status = response.status;
    if (!response.websocket) return send(response);
    converse(response);
    return false;
  }

  RequestRecord record;

 private:
  /// Gives the parser what has arrived, after waiting for more if need be. False if the request is malformed or cut.
  bool parse_some() {
    for (error_code error;;) {
      if (!unread_.empty()) {
        unread_.erase(0, parser_.put(asio::buffer(unread_), error));
        if (error != http::error::need_more) return !error || error == http::error::need_buffer;
      }
      // No single line, be it a header or a chunk's size, is allowed to be longer.
      if (unread_.size() > 2 * kMaxHeaderBytes || !connection_.append_to(unread_)) return false;
    }
  }

  std::optional<Refusal> read_head() {
    connection_.set_deadline(true);
    while (!parser_.is_header_done() && parse_some()) {
    }
    connection_.set_deadline(false);
    if (connection_.timed_out()) return Refusal({408, "timeout"}, "the request's headers did not arrive in time");
    const auto& head = parser_.get();
    const std::string url(head.target());
    const bool url_is_too_long =
        (url.empty() ? std::min(unread_.find('\n'), unread_.size()) : url.size()) > kMaxUrlBytes;
    const auto is_too_long = [](const auto& field) { return field.value().size() > kMaxHeaderBytes; };
    if (!parser_.is_header_done() || url_is_too_long || head.method() == http::verb::unknown ||
        std::ranges::distance(head.begin(), head.end()) > kMaxHeaders ||
        std::any_of(head.begin(), head.end(), is_too_long)) {
      return Refusal(
          {url_is_too_long ? 414 : 400, "malformed_request"},
          std::format("the request is not valid HTTP, or passes a limit: {} bytes of URL, {} headers of {} bytes",
                      kMaxUrlBytes, kMaxHeaders, kMaxHeaderBytes));
    }

    request_.method = head.method_string();
    const std::size_t question_mark = url.find('?');
    request_.path = percent_decoded(url.substr(0, question_mark));
    if (question_mark != std::string::npos) request_.query = parse_query(url.substr(question_mark + 1));
    for (const auto& field : head) request_.headers.emplace(lower_case(field.name_string()), field.value());
    request_.is_multipart = lower_case(request_.header("content-type")).starts_with("multipart/form-data");
    request_.wants_websocket = websocket::is_upgrade(head);
    request_.read_body = [this](const PartStarter& start_part, const Receiver& receive) {
      if (!request_.is_multipart) return read_body([&](std::string_view bytes) { return receive(bytes), true; });
      MultipartParser parts(request_.header("content-type"), start_part, receive);
      return read_body([&](std::string_view bytes) { return parts.push(bytes); }) && parts.is_complete();
    };
    return std::nullopt;
  }

  /// `take` is false if it finds the body malformed.
  bool read_body(const std::function<bool(std::string_view)>& take) {
    const std::string encoding = lower_case(request_.header("content-encoding"));
    if (!encoding.empty() && encoding != "identity") return false;
    if (lower_case(request_.header("expect")) == "100-continue") connection_.write("HTTP/1.1 100 Continue\r\n\r\n");
    std::string piece(kPieceBytes, '\0');
    while (!parser_.is_done()) {
      http::buffer_body::value_type& room = parser_.get().body();
      room.data = piece.data();
      room.size = piece.size();
      if (!parse_some() || !take({piece.data(), piece.size() - room.size})) return false;
    }
    return true;
  }

  bool send(const HttpResponse& response) {
    // A client of HTTP/1.0 knows no chunks, and reads a stream until the connection closes.
    const bool in_chunks = response.stream && parser_.get().version() > 10;
    // A refused upload is not waited for.
    const bool stays_open = parser_.is_done() && parser_.get().keep_alive() && response.status < 400 &&
                            (in_chunks || !response.stream) && !connection_.is_draining();
    Headers framing = {{"Connection", stays_open ? "keep-alive" : "close"}};
    if (stays_open) framing["Keep-Alive"] = std::format("timeout={}", connection_.timeout().count());
    if (in_chunks) framing["Transfer-Encoding"] = "chunked";
    if (!response.stream && response.status != 204) framing["Content-Length"] = std::to_string(response.body.size());
    const bool has_body = request_.method != "HEAD";
    if (!connection_.write(head_of(response, framing) + (has_body ? response.body : ""))) return false;
    if (!response.stream || !has_body) return stays_open;

    const auto write = [&](std::string_view bytes) {
      if (!connection_.write(in_chunks ? std::format("{:x}\r\n{}\r\n", bytes.size(), bytes) : bytes)) throw Cancelled();
    };
    const bool finished = to_the_end([&] {
      response.stream([&](std::string_view bytes) { bytes.empty() ? void() : write(bytes); });
      write("");
    });
    return finished && stays_open;
  }

  void converse(const HttpResponse& response) {
    WebSocketWire wire(connection_, unread_);
    websocket::stream<WebSocketWire&, /*deflateSupported=*/false> socket(wire);
    socket.auto_fragment(false);
    socket.read_message_max(0);
    socket.set_option(websocket::stream_base::decorator([&](websocket::response_type& reply) {
      reply.erase(http::field::server);
      if (std::ranges::count(list_items(request_.header("sec-websocket-protocol")), "realtime") > 0)
        reply.set(http::field::sec_websocket_protocol, "realtime");
    }));
    error_code error;
    socket.accept(parser_.get(), error);
    if (error) return record.fail(Refusal({.code = "malformed_request"}, error.message()));

    const auto receive = [&]() -> std::optional<std::string> {
      std::string message;
      std::string piece(kPieceBytes, '\0');
      do {
        message.append(piece.data(), socket.read_some(asio::buffer(piece), error));
        if (message.size() > kMaxFrameBytes)
          wire.close(websocket::too_big, std::format("a message is over {} bytes", kMaxFrameBytes));
        if (error || message.size() > kMaxFrameBytes) return std::nullopt;
      } while (!socket.is_message_done());
      return message;
    };
    const auto send = [&](const std::string& text) {
      socket.write(asio::buffer(text), error);
      if (error) throw Cancelled();
    };
    to_the_end([&] { response.websocket({receive, send}); });
    if (connection_.is_draining()) wire.close(websocket::going_away, "the server is stopping");
    if (connection_.timed_out()) wire.close(websocket::going_away, "idle for too long");
    wire.close(websocket::normal, "");
  }

  /// For work after the status has gone out.
  bool to_the_end(const std::function<void()>& work) try {
    work();
    return true;
  } catch (const std::exception& error) {
    record.fail(Refusal::from(error));
    return false;
  }

  Connection& connection_;
  std::string& unread_;
  http::request_parser<http::buffer_body> parser_;
  HttpRequest request_;
};

}  // namespace

void serve_http(Connection& connection, const std::function<HttpResponse(HttpRequest&)>& respond,
                Telemetry& telemetry) {
  std::string unread;
  for (bool open = true; open && (!unread.empty() || connection.await_request());) {
    Exchange exchange(connection, unread);
    open = exchange.run(respond) && !connection.is_draining();
    telemetry.add_request(exchange.record);
  }
}

std::string closing_reply(const HttpResponse& response) {
  return head_of(response, {{"Connection", "close"}, {"Content-Length", std::to_string(response.body.size())}}) +
         response.body;
}

}  // namespace hearth::serve
