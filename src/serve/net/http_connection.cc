// The one file that sees cpp-httplib, which parses and frames. Sockets, threads and routes are Hearth's own, so that
// both ports share their limits and their way of stopping.

#include "serve/net/http_connection.h"

#include "base/text.h"
#include "serve/net/replies.h"
#include "serve/settings.h"

// Browsers send every cookie of "localhost", whichever program set it.
#define CPPHTTPLIB_HEADER_MAX_LENGTH 32768
#define CPPHTTPLIB_WEBSOCKET_MAX_PAYLOAD_LENGTH hearth::serve::kMaxFrameBytes
#include <httplib.h>

namespace hearth::serve {
namespace {

constexpr std::size_t kMaxUnusedBytes = 4 << 20;
constexpr char kCloseFrame = '\x88';

class ConnectionStream final : public httplib::Stream {
 public:
  explicit ConnectionStream(Connection& connection) : connection_(connection) {}

  ssize_t read(char* bytes, std::size_t size) override {
    if (stopped) return -1;
    const std::size_t count = whole_reads ? connection_.read_all({bytes, size}) : connection_.read_some({bytes, size});
    stopped = count == 0 || (!whole_reads && (unused_bytes += count) > kMaxUnusedBytes);
    return stopped ? -1 : static_cast<ssize_t>(count);
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    if (whole_reads && size == 2 && bytes[0] == kCloseFrame) sent_close = true;
    return connection_.write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  bool is_readable() const override { return false; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return connection_.descriptor(); }
  time_t duration() const override { return 0; }

  /// Nothing more is read, so that a refused upload is not waited for.
  bool stopped = false;
  /// The library takes a short read within a WebSocket frame's header for a fault.
  bool whole_reads = false;
  /// Read since the library last passed any on. It would hold a whole upload while it looked for a wrong boundary.
  std::size_t unused_bytes = 0;
  std::atomic<bool> sent_close = false;

 private:
  Connection& connection_;
};

/// One request and its reply.
class Exchange final : httplib::Server {
 public:
  Exchange(Connection& connection, const std::function<HttpResponse(HttpRequest&)>& respond)
      : stream_(connection), respond_(respond), request_{.connection = connection, .record = record} {
    // The library streams a reply only while it believes that it is listening.
    svr_sock_ = connection.descriptor();
    set_payload_max_length(std::numeric_limits<std::size_t>::max());
    set_keep_alive_timeout(connection.timeout());
    set_websocket_ping_interval(std::max<time_t>(1, connection.timeout().count() / 2));
    set_pre_routing_handler([this](const auto&, httplib::Response& reply) { return answer_without_body(reply); });
    Post("/", [this](const auto&, auto& reply, const auto& reader) { answer_with_body(reply, reader); });
    WebSocket("/", [this](const auto&, httplib::ws::WebSocket& socket) { converse(socket); }, choose_subprotocol);
    set_error_handler([this](const httplib::Request&, httplib::Response& reply) { explain_unparsed(reply); });
    set_post_routing_handler([this](const auto&, httplib::Response& reply) {
      if (!stream_.stopped) return;
      reply.headers.erase("Keep-Alive");
      if (!reply.has_header("Connection")) reply.set_header("Connection", "close");
    });
  }

  /// Whether the connection can take another.
  bool run() {
    Connection& connection = request_.connection;
    connection.set_deadline(true);
    bool closed = false;
    const auto take = [this](httplib::Request& parsed) { take_head(parsed); };
    const bool sent = process_request(stream_, "", 0, "", 0, connection.is_draining(), closed, take);
    if (!parsed_ && !answered_) {
      const bool too_long = stream_.unused_bytes > CPPHTTPLIB_REQUEST_URI_MAX_LENGTH;
      const HttpResponse response = refusal_reply(unparsed(too_long ? 414 : 400), record);
      connection.write(closing_reply(response));
    }
    return sent && !closed && !stream_.stopped;
  }

  RequestRecord record{.route = "(malformed)"};

 private:
  static std::string choose_subprotocol(const std::vector<std::string>& offered) {
    return std::ranges::count(offered, "realtime") > 0 ? "realtime" : "";
  }

  void take_head(httplib::Request& parsed) {
    parsed_ = true;
    request_.connection.set_deadline(false);
    request_.method = parsed.method;
    // Ollama's DELETE has a body, which is read as a POST's is.
    if (parsed.method == "DELETE") parsed.method = "POST";
    // Routing is ours: to the library, every request is for "/".
    request_.path = std::exchange(parsed.path, "/");
    for (const auto& [name, value] : parsed.headers) request_.headers.emplace(lower_case(name), value);
    request_.query.insert(parsed.params.begin(), parsed.params.end());
    request_.is_multipart = parsed.is_multipart_form_data();
    request_.wants_websocket = httplib::detail::is_websocket_upgrade(parsed);
    body_unread_ = parsed.get_header_value_u64("Content-Length") > 0 || parsed.has_header("Transfer-Encoding");
    if (!body_unread_) parsed.headers.emplace("Content-Length", "0");
    parsed.ranges.clear();
  }

  HandlerResponse answer_without_body(httplib::Response& reply) {
    if (request_.method == "POST" || request_.method == "DELETE") return HandlerResponse::Unhandled;
    send(respond_(request_), reply);
    return response_.websocket ? HandlerResponse::Unhandled : HandlerResponse::Handled;
  }

  void answer_with_body(httplib::Response& reply, const httplib::ContentReader& reader) {
    request_.read_body = [&](const PartStarter& start_part, const Receiver& receive) {
      const auto on_part = [&](const httplib::FormData& part) {
        start_part(part.name, part.filename);
        return true;
      };
      const auto on_bytes = [&](const char* bytes, std::size_t size) {
        stream_.unused_bytes = 0;
        receive({bytes, size});
        return true;
      };
      body_unread_ = !(request_.is_multipart ? reader(on_part, on_bytes) : reader(on_bytes));
      return !body_unread_;
    };
    send(respond_(request_), reply);
  }

  void send(HttpResponse response, httplib::Response& reply) {
    response_ = std::move(response);
    answered_ = true;
    stream_.stopped |= body_unread_ || response_.status >= 400;
    reply.status = record.status = response_.status;
    for (const auto& [name, value] : response_.headers) reply.set_header(name, value);
    if (!response_.stream) {
      if (!response_.type.empty()) reply.set_content(std::move(response_.body), response_.type);
      return;
    }
    reply.set_chunked_content_provider(response_.type, [this](std::size_t, httplib::DataSink& sink) {
      const bool finished = to_the_end([&] {
        std::exchange(response_.stream, {})([&](std::string_view bytes) {
          if (!sink.write(bytes.data(), bytes.size())) throw Cancelled();
        });
      });
      if (finished) sink.done();
      return finished;
    });
  }

  void converse(httplib::ws::WebSocket& socket) {
    stream_.whole_reads = true;
    const auto receive = [&]() -> std::optional<std::string> {
      std::string message;
      return socket.read(message) == httplib::ws::Fail ? std::nullopt : std::optional(std::move(message));
    };
    const auto send = [&](const std::string& text) {
      if (!socket.send(text)) throw Cancelled();
    };
    to_the_end([&] { response_.websocket({receive, send}); });
    if (socket.is_open()) return socket.close();
    if (stream_.sent_close) return;

    // After a failed read the library hangs up without saying why.
    const Connection& connection = request_.connection;
    const bool our_choice = connection.timed_out() || connection.is_draining();
    const std::string reason = connection.timed_out() ? "idle for too long"
                               : our_choice ? "the server is stopping"
                                            : std::format("a frame is malformed or over {} bytes", kMaxFrameBytes);
    const std::string status = our_choice ? "\x03\xE9" : "\x03\xEA";  // 1001, going away; 1002, protocol error.
    connection.write(std::string{kCloseFrame, static_cast<char>(status.size() + reason.size())} + status + reason);
  }

  /// For work after the status has gone out.
  bool to_the_end(const std::function<void()>& work) try {
    work();
    return true;
  } catch (const std::exception& error) {
    record.fail(Refusal::from(error));
    return false;
  }

  Refusal unparsed(int status) const {
    if (request_.connection.timed_out()) return {{408, "timeout"}, "the request's headers did not arrive in time"};
    return {{status, "malformed_request"},
            std::format("the request is not valid HTTP, or passes a limit: {} bytes of URL, {} headers of {} bytes",
                        CPPHTTPLIB_REQUEST_URI_MAX_LENGTH, CPPHTTPLIB_HEADER_MAX_COUNT, CPPHTTPLIB_HEADER_MAX_LENGTH)};
  }

  void explain_unparsed(httplib::Response& reply) {
    if (!answered_) send(refusal_reply(unparsed(reply.status), record), reply);
  }

  ConnectionStream stream_;
  const std::function<HttpResponse(HttpRequest&)>& respond_;
  HttpRequest request_;
  HttpResponse response_;
  bool parsed_ = false;
  bool answered_ = false;
  bool body_unread_ = false;
};

}  // namespace

void serve_http(Connection& connection, const std::function<HttpResponse(HttpRequest&)>& respond,
                Telemetry& telemetry) {
  for (bool open = true; open && connection.await_request();) {
    Exchange exchange(connection, respond);
    exchange.record.peer = connection.peer();
    open = exchange.run() && !connection.is_draining();
    telemetry.add_request(exchange.record);
  }
}

std::string closing_reply(const HttpResponse& response) {
  std::string text =
      std::format("HTTP/1.1 {} {}\r\nConnection: close\r\nContent-Type: {}\r\nContent-Length: {}\r\n", response.status,
                  httplib::status_message(response.status), response.type, response.body.size());
  for (const auto& [name, value] : response.headers) text += std::format("{}: {}\r\n", name, value);
  return text + "\r\n" + response.body;
}

}  // namespace hearth::serve
