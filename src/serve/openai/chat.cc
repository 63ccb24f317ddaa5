// OpenAI's chat completions.

#include "serve/messages.h"
#include "serve/openai/choices.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

Json describe(const std::vector<TokenChoice>& choices) {
  return choices.empty() ? Json() : Json{{"content", describe_logprobs(choices)}};
}

Json describe(const ToolCall& call) {
  return {{"id", random_id("call_")},
          {"type", "function"},
          {"function", {{"name", call.name}, {"arguments", call.arguments}}}};
}

Reply whole_choice(const Generation::Runner& chat, const ChatOptions& options, const ChoiceSender& send) {
  Reply reply = chat(options);
  const auto& [role, content, calls, reasoning, images] = reply.message;
  Json message = {{"role", role}, {"content", content.empty() && !calls.empty() ? Json() : Json(content)}};
  if (!reasoning.empty()) message["reasoning_content"] = reasoning;
  for (const ToolCall& call : calls) message["tool_calls"].push_back(describe(call));
  send({{"message", message},
        {"logprobs", describe(reply.logprobs)},
        {"finish_reason", finish_name(reply.finish_reason)}});
  return reply;
}

Reply streamed_choice(const Generation::Runner& chat, ChatOptions options, const ChoiceSender& send) {
  std::vector<TokenChoice> unsent;
  const auto send_delta = [&](const Json& delta, const Json& finish_reason = nullptr) {
    send({{"delta", delta}, {"logprobs", describe(std::exchange(unsent, {}))}, {"finish_reason", finish_reason}});
  };
  int calls = 0;
  options.on_token = [&](const TokenChoice& choice) { unsent.push_back(choice); };
  options.on_text = [&](const std::string& text) { send_delta({{"content", text}}); };
  options.on_reasoning = [&](const std::string& text) { send_delta({{"reasoning_content", text}}); };
  options.on_tool_call = [&](const ToolCall& call) {
    Json described = describe(call);
    described["index"] = calls++;
    send_delta({{"tool_calls", Json::array({described})}});
  };
  send_delta({{"role", "assistant"}, {"content", ""}});
  Reply reply = chat(options);
  send_delta(Json::object(), finish_name(reply.finish_reason));
  return reply;
}

HttpResponse complete_chat(Core& core, HttpRequest& request) {
  const Fields fields = read_json_with_images(request);
  if (fields.raw("messages").empty())
    refuse({400, "missing_required_parameter", "messages"}, "'messages' is missing or empty");
  const std::vector<Message> messages = read_messages(fields, core.settings);
  const ChatOptions options = read_chat_options(fields, request);
  const auto generation = std::make_shared<Generation>(core, request, fields.text("model").value_or(""));
  const auto choose = [chat = generation->chat(messages, options), options](int, auto seed, bool streamed,
                                                                            const ChoiceSender& send) {
    ChatOptions seeded = options;
    seeded.seed = seed;
    return streamed ? streamed_choice(chat, seeded, send) : whole_choice(chat, seeded, send);
  };
  return completion_reply(request, fields,
                          {"chatcmpl-", "chat.completion", "chat.completion.chunk", generation, 1, choose});
}

}  // namespace

void add_openai_chat_routes(Router& router, Core& core) {
  router.add_versioned({"POST", "/chat/completions", std::bind_front(complete_chat, std::ref(core))});
}

}  // namespace hearth::serve
