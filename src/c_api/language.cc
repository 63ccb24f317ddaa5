#include <array>
#include <charconv>

#include "c_api/options.h"
#include "hearth/language_model.h"
#include "media/base64.h"

struct hearth_language_model {
  hearth::LanguageModel model;
};

namespace hearth::c_api {
namespace {

/// Schemas and arguments may be JSON, or text that holds JSON. Only text keeps the order of their keys.
std::string read_json_text(Options& given, const char* key) {
  Json value;
  given.read(key, value);
  return value.is_null() ? "" : value.is_string() ? value.get<std::string>() : value.dump();
}

Image read_image(Options& given) {
  constexpr std::array<std::string_view, 3> kDetails = {"automatic", "low", "high"};
  Image image;
  given.read("bytes", image.bytes);
  given.choose("detail", image.detail, kDetails);
  given.read("offset", image.offset);
  given.read("name", image.name);
  given.finish();
  std::optional<std::string> bytes = media::decode_base64(image.bytes);
  if (!bytes) fail<BadImage>("an image's bytes are not in base64");
  image.bytes = std::move(*bytes);
  return image;
}

std::vector<Message> read_messages(const char* text) {
  std::vector<Message> messages;
  for (Options& given : Options(Json{{"messages", parse_json(text)}}).objects("messages")) {
    Message& message = messages.emplace_back();
    given.read("role", message.role);
    given.read("content", message.content);
    given.read("reasoning", message.reasoning);
    for (Options& image : given.objects("images")) message.images.push_back(read_image(image));
    for (Options& call : given.objects("tool_calls")) {
      call.read("name", message.tool_calls.emplace_back().name);
      message.tool_calls.back().arguments = read_json_text(call, "arguments");
      call.finish();
    }
    given.finish();
  }
  return messages;
}

std::map<int, float> read_logit_bias(Options& given) {
  std::map<std::string, float> by_text;
  given.read("logit_bias", by_text);
  std::map<int, float> by_token;
  for (const auto& [text, bias] : by_text) {
    int token = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), token);
    if (error != std::errc() || *end != '\0') fail<OptionError>("'logit_bias' takes token ids, not '{}'", text);
    by_token[token] = bias;
  }
  return by_token;
}

ChatOptions read_chat_options(const char* text, const Events& events) {
  Options given(text);
  ChatOptions options;
  given.read("max_tokens", options.max_tokens);
  given.read("stop", options.stop);
  given.read("temperature", options.temperature);
  given.read("top_p", options.top_p);
  given.read("top_k", options.top_k);
  given.read("min_p", options.min_p);
  given.read("presence_penalty", options.presence_penalty);
  given.read("frequency_penalty", options.frequency_penalty);
  std::optional<float> repeat_penalty;
  given.read("repeat_penalty", repeat_penalty);
  options.repeat_penalty = repeat_penalty.value_or(1);
  options.advised_repeat_penalty = !repeat_penalty;
  options.logit_bias = read_logit_bias(given);
  given.read("seed", options.seed);
  options.json_schema = read_json_text(given, "json_schema");
  for (Options& tool : given.objects("tools")) {
    tool.read("name", options.tools.emplace_back().name);
    tool.read("description", options.tools.back().description);
    options.tools.back().parameters = read_json_text(tool, "parameters");
    tool.finish();
  }
  given.read("must_call_tool", options.must_call_tool);
  given.read("parallel_tool_calls", options.parallel_tool_calls);
  given.read("think", options.think);
  given.finish();
  options.on_text = events.sender("text");
  options.on_reasoning = events.sender("reasoning");
  options.on_warning = events.sender("warning");
  options.should_cancel = events.should_cancel();
  return options;
}

Json reply_json(const Reply& reply) {
  constexpr std::array<std::string_view, 3> kFinishReasons = {"stop", "length", "tool_calls"};
  Json calls = Json::array();
  for (const ToolCall& call : reply.message.tool_calls)
    calls.push_back({{"name", call.name}, {"arguments", call.arguments}});
  return {{"message",
           {{"role", reply.message.role},
            {"content", reply.message.content},
            {"reasoning", reply.message.reasoning},
            {"tool_calls", std::move(calls)}}},
          {"finish_reason", kFinishReasons.at(static_cast<std::size_t>(reply.finish_reason))},
          {"prompt_tokens", reply.prompt_tokens},
          {"cached_tokens", reply.cached_tokens},
          {"reply_tokens", reply.reply_tokens},
          {"prompt_seconds", reply.prompt_seconds},
          {"reply_seconds", reply.reply_seconds}};
}

}  // namespace
}  // namespace hearth::c_api

using namespace hearth;
using namespace hearth::c_api;

hearth_status hearth_load_language_model(const char* name, const char* options, hearth_callback callback, void* context,
                                         hearth_language_model** model) {
  return guarded([&] {
    *required(model, "model") = nullptr;
    load_with_events(options, {callback, context}, [&](const ModelOptions& chosen) {
      *model = new hearth_language_model{LanguageModel::load(required(name, "name"), chosen)};
    });
  });
}

void hearth_free_language_model(hearth_language_model* model) { delete model; }

hearth_status hearth_chat(const hearth_language_model* model, const char* messages, const char* options,
                          hearth_callback callback, void* context, char** result) {
  return guarded([&] {
    *required(result, "result") = nullptr;
    const Reply reply = required(model, "model")
                            ->model.chat(read_messages(required(messages, "messages")),
                                         read_chat_options(options, {callback, context}));
    *result = to_result(reply_json(reply));
  });
}
