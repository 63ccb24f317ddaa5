#pragma once

#include "serve/fields.h"
#include "serve/net/http.h"

namespace hearth::serve {

enum class ErrorShape {
  /// {"error": {"message", "type", "param", "code"}}, as OpenAI has it.
  envelope,
  /// {"error": "message", "code"}, as whisper-server and some of Lemonade's routes have it.
  bare,
};

HttpResponse json_reply(const Json& body, int status = 200);

/// What goes under "error" in an envelope.
Json error_object(const Refusal& refusal);
HttpResponse refusal_reply(const Refusal& refusal, RequestRecord& record, ErrorShape shape = ErrorShape::envelope);

/// Server-sent events. `name` may be empty.
using EventSender = std::function<void(std::string_view name, const Json& data)>;
/// A failure within `produce` becomes the last event. Otherwise `ending` follows them.
HttpResponse event_reply(RequestRecord& record, ErrorShape shape, std::function<void(const EventSender&)> produce,
                         std::string_view ending = "");
/// The same as a line of JSON for each event, without names.
HttpResponse json_lines_reply(RequestRecord& record, std::function<void(const EventSender&)> produce);

}  // namespace hearth::serve
