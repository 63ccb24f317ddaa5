#include "serve/net/replies.h"

namespace hearth::serve {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string error_type(const Fault& fault) {
  // Lemonade's clients look for its model faults in "type".
  if (!fault.model.empty()) return fault.code;
  if (fault.status == 429) return "rate_limit_error";
  return fault.status >= 500 ? "server_error" : "invalid_request_error";
}

Json error_body(const Refusal& refusal, ErrorShape shape) {
  if (shape == ErrorShape::envelope) return {{"error", error_object(refusal)}};
  return {{"error", refusal.what()}, {"code", refusal.fault.code}};
}

struct StreamForm {
  const char* type;
  ErrorShape errors;
  std::string (*frame)(std::string_view name, const Json& data);
  std::string_view ending;
};

HttpResponse streamed_reply(RequestRecord& record, const StreamForm& form,
                            std::function<void(const EventSender&)> produce) {
  const auto stream = [&record, form, produce = std::move(produce)](const Receiver& write) {
    const EventSender send = [&](std::string_view name, const Json& data) { write(form.frame(name, data)); };
    try {
      produce(send);
      if (!form.ending.empty()) write(form.ending);
    } catch (const std::exception& error) {
      const Refusal refusal = Refusal::from(error);
      record.fail(refusal);
      send(form.errors == ErrorShape::bare ? "error" : "", error_body(refusal, form.errors));
    }
  };
  // The second header stops nginx from holding events back.
  return {.type = form.type, .headers = {{"Cache-Control", "no-cache"}, {"X-Accel-Buffering", "no"}}, .stream = stream};
}

}  // namespace

HttpResponse json_reply(const Json& body, int status) { return {status, "application/json", to_text(body)}; }

Json error_object(const Refusal& refusal) {
  const Fault& fault = refusal.fault;
  Json error = {{"message", refusal.what()},
                {"type", error_type(fault)},
                {"param", text_or_null(fault.param)},
                {"code", fault.code}};
  if (!fault.model.empty()) error["requested_model"] = fault.model;
  return error;
}

HttpResponse refusal_reply(const Refusal& refusal, RequestRecord& record, ErrorShape shape) {
  record.fail(refusal);
  const int status = refusal.fault.status;
  HttpResponse response = json_reply(error_body(refusal, shape), status);
  if (status == 401) response.headers["WWW-Authenticate"] = "Bearer";
  if (status == 429) response.headers["Retry-After"] = "1";
  // OpenAI's clients would try these twice more, to no end.
  if (status == 409 || (status >= 500 && status != 503)) response.headers["x-should-retry"] = "false";
  return response;
}

HttpResponse event_reply(RequestRecord& record, ErrorShape shape, std::function<void(const EventSender&)> produce,
                         std::string_view ending) {
  const auto frame = [](std::string_view name, const Json& data) {
    return std::format("{}data: {}\n\n", name.empty() ? "" : std::format("event: {}\n", name), to_text(data));
  };
  return streamed_reply(record, {"text/event-stream", shape, frame, ending}, std::move(produce));
}

HttpResponse json_lines_reply(RequestRecord& record, std::function<void(const EventSender&)> produce) {
  const auto frame = [](std::string_view, const Json& data) { return to_text(data) + '\n'; };
  return streamed_reply(record, {"application/x-ndjson", ErrorShape::bare, frame}, std::move(produce));
}

}  // namespace hearth::serve
