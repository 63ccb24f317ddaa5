// OpenAI's Responses API, without storage.

#include <ctime>

#include "serve/messages.h"
#include "serve/openai/choices.h"
#include "serve/openai/response_request.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

/// Builds a response's output items, and sends each step as an event.
class ResponseWriter {
 public:
  ResponseWriter(Json response, EventSender send) : response_(std::move(response)), send_(std::move(send)) {
    emit("response.created", {{"response", response_}});
    emit("response.in_progress", {{"response", response_}});
  }

  void add_logprob(const TokenChoice& choice) { unsent_logprobs_.push_back(choice); }

  void add_text(bool is_reasoning, const std::string& text) {
    const std::string type = is_reasoning ? "reasoning" : "message";
    if (item_.is_null() || item_["type"] != type) open_text(type);
    part_["text"].get_ref<std::string&>() += text;
    Json delta = {{"delta", text}};
    const Json logprobs = describe_logprobs(std::exchange(unsent_logprobs_, {}));
    if (!is_reasoning) {
      delta["logprobs"] = logprobs;
      part_["logprobs"].insert(part_["logprobs"].end(), logprobs.begin(), logprobs.end());
    }
    emit_for_part(part_event("delta"), delta);
  }

  void add_call(const ToolCall& call) {
    open_item({{"id", random_id("fc_")},
               {"type", "function_call"},
               {"call_id", random_id("call_")},
               {"name", call.name},
               {"arguments", ""}});
    item_["arguments"] = call.arguments;
    emit_for_item("response.function_call_arguments.delta", {{"delta", call.arguments}});
    emit_for_item("response.function_call_arguments.done", {{"name", call.name}, {"arguments", call.arguments}});
    close_item("completed");
    unsent_logprobs_.clear();
  }

  Json finish(const Reply& reply) {
    const bool was_cut = reply.finish_reason == FinishReason::length;
    const std::string status = was_cut ? "incomplete" : "completed";
    close_item(status);
    response_["status"] = status;
    if (was_cut) response_["incomplete_details"] = {{"reason", "max_output_tokens"}};
    response_["usage"] = {{"input_tokens", reply.prompt_tokens},
                          {"input_tokens_details", {{"cached_tokens", reply.cached_tokens}, {"cache_write_tokens", 0}}},
                          {"output_tokens", reply.reply_tokens},
                          {"output_tokens_details", {{"reasoning_tokens", 0}}},
                          {"total_tokens", reply.prompt_tokens + reply.reply_tokens}};
    response_["timings"] = timings(reply);
    emit("response." + status, {{"response", response_}});
    return response_;
  }

 private:
  void open_item(Json item) {
    close_item("completed");
    item_ = std::move(item);
    item_["status"] = "in_progress";
    emit("response.output_item.added", {{"output_index", response_["output"].size()}, {"item", item_}});
  }

  void open_text(const std::string& type) {
    if (type == "reasoning") {
      open_item({{"id", random_id("rs_")}, {"type", type}, {"summary", Json::array()}, {"content", Json::array()}});
      part_ = {{"type", "reasoning_text"}, {"text", ""}};
    } else {
      open_item({{"id", random_id("msg_")}, {"type", type}, {"role", "assistant"}, {"content", Json::array()}});
      part_ = {{"type", "output_text"}, {"text", ""}, {"annotations", Json::array()}, {"logprobs", Json::array()}};
    }
    emit_for_part("response.content_part.added", {{"part", part_}});
  }

  void close_item(const std::string& status) {
    if (item_.is_null()) return;
    if (!part_.is_null()) {
      emit_for_part(part_event("done"),
                    {{"text", part_["text"]}, {"logprobs", part_.value("logprobs", Json::array())}});
      emit_for_part("response.content_part.done", {{"part", part_}});
      item_["content"].push_back(std::exchange(part_, nullptr));
    }
    item_["status"] = status;
    emit("response.output_item.done", {{"output_index", response_["output"].size()}, {"item", item_}});
    response_["output"].push_back(std::exchange(item_, nullptr));
  }

  std::string part_event(std::string_view step) const {
    return std::format("response.{}.{}", part_["type"].get<std::string>(), step);
  }

  void emit_for_part(const std::string& type, Json event) {
    event["content_index"] = 0;
    emit_for_item(type, std::move(event));
  }

  void emit_for_item(const std::string& type, Json event) {
    event.update({{"item_id", item_["id"]}, {"output_index", response_["output"].size()}});
    emit(type, std::move(event));
  }

  void emit(const std::string& type, Json event) {
    event.update({{"type", type}, {"sequence_number", events_++}});
    send_(type, event);
  }

  Json response_;
  EventSender send_;
  /// The item and its one part that are being written. Null between them.
  Json item_;
  Json part_;
  std::vector<TokenChoice> unsent_logprobs_;
  int events_ = 0;
};

/// A response repeats its request's settings.
Json empty_response(const Fields& fields, const std::string& model) {
  Json response = {{"id", random_id("resp_")}, {"object", "response"},          {"created_at", std::time(nullptr)},
                   {"model", model},           {"status", "in_progress"},       {"output", Json::array()},
                   {"error", nullptr},         {"incomplete_details", nullptr}, {"store", false},
                   {"tools", Json::array()},   {"tool_choice", "auto"},         {"parallel_tool_calls", true}};
  for (const char* name : {"instructions", "max_output_tokens", "metadata", "parallel_tool_calls", "reasoning",
                           "temperature", "text", "tool_choice", "tools", "top_p"}) {
    if (fields.has(name)) response[name] = fields.raw(name);
  }
  return response;
}

HttpResponse create_response(Core& core, HttpRequest& request) {
  const Fields fields = read_json_with_images(request);
  const Fields as_chat = as_chat_request(fields);
  const std::vector<Message> messages = read_messages(as_chat, core.settings);
  const ChatOptions options = read_chat_options(as_chat, request);
  const auto generation = std::make_shared<Generation>(core, request, fields.text("model").value_or(""));
  const auto respond = [generation, options, chat = generation->chat(messages, options),
                        empty = empty_response(fields, generation->model_name())](const EventSender& send) {
    ResponseWriter writer(empty, send);
    ChatOptions told = options;
    told.on_token = [&](const TokenChoice& choice) { writer.add_logprob(choice); };
    told.on_text = [&](const std::string& text) { writer.add_text(/*is_reasoning=*/false, text); };
    told.on_reasoning = [&](const std::string& text) { writer.add_text(/*is_reasoning=*/true, text); };
    told.on_tool_call = [&](const ToolCall& call) { writer.add_call(call); };
    return writer.finish(generation->account(chat(told)));
  };
  if (fields.flag("stream") == true) return event_reply(request.record, ErrorShape::envelope, respond);
  return json_reply(respond([](std::string_view, const Json&) {}));
}

}  // namespace

void add_openai_response_routes(Router& router, Core& core) {
  router.add_versioned({"POST", "/responses", std::bind_front(create_response, std::ref(core))});
}

}  // namespace hearth::serve
