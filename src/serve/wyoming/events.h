#pragma once

#include "serve/fields.h"
#include "serve/net/connection.h"

namespace hearth::serve {

struct WyomingEvent {
  std::string type;
  Fields data;
  std::string payload;
};

/// Nothing if the client stops between events. A malformed or unfinished one is a Refusal.
std::optional<WyomingEvent> read_wyoming_event(Connection& connection);

std::string wyoming_event_bytes(std::string_view type, const Json& data);

}  // namespace hearth::serve
