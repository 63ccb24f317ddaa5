#include "serve/wyoming/events.h"

#include "serve/refusal.h"
#include "serve/settings.h"

namespace hearth::serve {
namespace {

[[noreturn]] void refuse_unfinished(const Connection& connection, std::string_view part) {
  if (connection.timed_out()) refuse({408, "timeout"}, "an event's {} did not arrive in time", part);
  refuse({.code = "malformed_event"}, "an event's {} is cut short", part);
}

std::optional<std::string> read_header(Connection& connection) {
  std::string line;
  for (char c = 0; connection.read_some({&c, 1}) == 1;) {
    if (line.empty()) {
      if (c == '\r' || c == '\n') continue;
      // Anything else would leave a client of another protocol waiting.
      if (c != '{' && c != ' ') refuse({.code = "malformed_event"}, "an event's header must be a JSON object");
      connection.set_between_requests(false);
      connection.set_deadline(true);
    }
    if (c == '\n') return line;
    if (line.size() == kMaxTextBytes) refuse({413, "too_large"}, "an event's header is over {} bytes", kMaxTextBytes);
    line += c;
  }
  if (!line.empty()) refuse_unfinished(connection, "header");
  return std::nullopt;
}

std::string read_block(Connection& connection, std::size_t size, std::string_view part) {
  std::string block(size, '\0');
  if (connection.read_all(block) < size) refuse_unfinished(connection, part);
  return block;
}

}  // namespace

std::optional<WyomingEvent> read_wyoming_event(Connection& connection) {
  const std::optional<std::string> line = read_header(connection);
  if (!line) return std::nullopt;
  const Fields header = Fields::parse(*line, "an event's header");
  WyomingEvent event{header.required_text("type"), header.object("data")};
  const int data_length = header.integer("data_length", 0, kMaxTextBytes).value_or(0);
  const int payload_length = header.integer("payload_length", 0, kMaxFrameBytes).value_or(0);
  if (data_length > 0) event.data.merge(Fields::parse(read_block(connection, data_length, "data"), "an event's data"));
  event.payload = read_block(connection, payload_length, "payload");
  connection.set_deadline(false);
  return event;
}

std::string wyoming_event_bytes(std::string_view type, const Json& data) {
  if (data.empty()) return to_text({{"type", type}}) + '\n';
  const std::string block = to_text(data);
  return to_text({{"type", type}, {"data_length", block.size()}}) + '\n' + block;
}

}  // namespace hearth::serve
