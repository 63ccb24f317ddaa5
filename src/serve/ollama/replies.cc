// Ollama's /api/chat and /api/generate.

#include <climits>

#include "serve/generation.h"
#include "serve/messages.h"
#include "serve/ollama/keep_alive.h"
#include "serve/openai/choices.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

ChatOptions read_ollama_options(const Fields& fields, const HttpRequest& request) {
  const Fields given = fields.object("options");
  ChatOptions options;
  read_sampling(given, options);
  options.max_tokens = std::max(0, given.integer("num_predict", -2, INT_MAX).value_or(0));
  if (fields.raw("format").is_object()) {
    options.json_schema = fields.raw("format").dump();
  } else if (fields.choice("format", {"", "json"}) == "json") {
    options.json_schema = R"({"type": "object"})";
  }
  options.think = fields.raw("think").is_string() ? true : fields.flag("think");
  if (fields.flag("logprobs") == true) options.logprobs = fields.integer("top_logprobs", 0, 20).value_or(0);
  options.tools = read_tools(fields);
  options.sparse = read_sparse_attention(fields);
  options.should_cancel = request.has_left();
  return options;
}

/// One line of a reply, or the whole of it.
struct LineMaker {
  /// `first_call` is the number of calls in earlier lines. Clients tell calls apart by their index.
  Json operator()(const Message& message, const std::vector<TokenChoice>& logprobs = {}, int first_call = 0) const {
    Json line = {
        {"model", model},
        {"created_at",
         std::format("{:%FT%TZ}", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()))}};
    Json said =
        is_chat ? Json{{"role", "assistant"}, {"content", message.content}} : Json{{"response", message.content}};
    if (!message.reasoning.empty()) said["thinking"] = message.reasoning;
    for (const auto& [name, arguments] : message.tool_calls) {
      said["tool_calls"].push_back(
          {{"id", random_id("call_")},
           {"function", {{"index", first_call++}, {"name", name}, {"arguments", Json::parse(arguments)}}}});
    }
    line.update(is_chat ? Json{{"message", said}} : said);
    line["done"] = false;
    if (!logprobs.empty()) line["logprobs"] = describe_logprobs(logprobs);
    return line;
  }

  /// For a request that only loads or unloads the model.
  Json without_reply(std::string_view done_reason) const {
    Json line = (*this)({});
    line.update({{"done", true}, {"done_reason", done_reason}});
    return line;
  }

  Json last(const Message& message, const std::vector<TokenChoice>& logprobs, const Reply& reply) const {
    const auto nanoseconds = [](double seconds) { return std::llround(seconds * 1e9); };
    Json line = (*this)(message, logprobs);
    line.update({{"done", true},
                 {"done_reason", reply.finish_reason == FinishReason::length ? "length" : "stop"},
                 {"total_duration", nanoseconds(seconds_since(start))},
                 {"load_duration", nanoseconds(load_seconds)},
                 {"prompt_eval_count", reply.prompt_tokens},
                 {"prompt_eval_duration", nanoseconds(reply.prompt_seconds)},
                 {"eval_count", reply.reply_tokens},
                 {"eval_duration", nanoseconds(reply.reply_seconds)},
                 {"timings", timings(reply)}});
    return line;
  }

  std::string model;
  bool is_chat = false;
  Clock::time_point start;
  double load_seconds = seconds_since(start);
};

/// /api/generate's prompt as a conversation.
std::vector<Message> single_turn(const Fields& fields, const Settings& settings) {
  for (const char* name : {"suffix", "template", "context"}) {
    if (fields.raw(name).is_string() ? !fields.text(name)->empty() : !fields.raw(name).empty())
      refuse({400, "invalid_value", name}, "'{}' is not supported", name);
  }
  const Message asked{
      .role = "user", .content = fields.text("prompt").value_or(""), .images = read_images(fields, settings)};
  if (!asked.images.empty() && fields.flag("raw") == true)
    refuse({400, "invalid_value", "raw"}, "a raw prompt cannot have images");
  const std::string system = fields.text("system").value_or("");
  if (asked.content.empty() && asked.images.empty()) return {};
  return system.empty() ? std::vector{asked} : std::vector<Message>{{"system", system}, asked};
}

HttpResponse answer(Core& core, bool is_chat, HttpRequest& request) {
  const Fields fields = read_json_with_images(request);
  const std::vector<Message> messages =
      is_chat ? read_messages(fields, core.settings) : single_turn(fields, core.settings);
  const ChatOptions options = read_ollama_options(fields, request);
  const std::string name = fields.required_text("model");
  const std::optional<std::chrono::seconds> keep_alive = read_keep_alive(fields);
  const bool unloads = keep_alive == std::chrono::seconds(0);
  if (messages.empty() && unloads) {
    core.models.unload(core.catalog.find(name, hub::ModelKind::language));
    return json_reply(LineMaker{name, is_chat, request.record.start}.without_reply("unload"));
  }
  const int wanted_context = fields.object("options").integer("num_ctx", -1, INT_MAX).value_or(0);
  const auto generation = std::make_shared<Generation>(core, request, name, wanted_context);
  if (keep_alive) core.models.keep_alive(generation->model(), *keep_alive);
  // The lease keeps the model until this request is over.
  if (unloads) core.models.unload(generation->model());
  const LineMaker line{name, is_chat, request.record.start};
  if (messages.empty()) return json_reply(line.without_reply("load"));

  const Generation::Runner run = !is_chat && fields.flag("raw") == true
                                     ? generation->completion(messages.back().content, options)
                                     : generation->chat(messages, options);
  if (fields.flag("stream") == false) {
    const Reply reply = generation->account(run(options));
    return json_reply(line.last(reply.message, reply.logprobs, reply));
  }
  return json_lines_reply(request.record, [generation, run, options, line](const EventSender& send) {
    std::vector<TokenChoice> unsent;
    int calls = 0;
    const auto send_part = [&](const Message& part) {
      send("", line(part, std::exchange(unsent, {}), calls));
      calls += static_cast<int>(part.tool_calls.size());
    };
    ChatOptions told = options;
    told.on_token = [&](const TokenChoice& choice) { unsent.push_back(choice); };
    told.on_text = [&](const std::string& text) { send_part({.content = text}); };
    told.on_reasoning = [&](const std::string& text) { send_part({.reasoning = text}); };
    told.on_tool_call = [&](const ToolCall& call) { send_part({.tool_calls = {call}}); };
    const Reply reply = generation->account(run(told));
    send("", line.last({}, unsent, reply));
  });
}

}  // namespace

void add_ollama_reply_routes(Router& router, Core& core) {
  router.add({"POST", "/api/chat", std::bind_front(answer, std::ref(core), true), ErrorShape::bare});
  router.add({"POST", "/api/generate", std::bind_front(answer, std::ref(core), false), ErrorShape::bare});
}

}  // namespace hearth::serve
