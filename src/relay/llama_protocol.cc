#include "relay/llama_protocol.h"

#include <deque>

#include "base/fail.h"
#include "media/base64.h"
#include "relay/loopback.h"

namespace hearth::relay {
namespace {

/// Null where the key is absent.
const Json& field(const Json& object, const char* key) {
  static const Json absent;
  return object.contains(key) ? object[key] : absent;
}

template <typename Value>
Value field_or(const Json& object, const char* key, Value fallback) {
  return field(object, key).is_null() ? std::move(fallback) : object[key].get<Value>();
}

Json streamed_request(const GenerateOptions& options) {
  Json request = {{"stream", true},
                  {"stream_options", {{"include_usage", true}}},
                  {"stop", options.stop},
                  {"min_p", options.min_p},
                  {"presence_penalty", options.presence_penalty},
                  {"frequency_penalty", options.frequency_penalty}};
  if (options.max_tokens > 0) request["max_tokens"] = options.max_tokens;
  if (options.temperature) request["temperature"] = *options.temperature;
  if (options.top_p) request["top_p"] = *options.top_p;
  if (options.top_k) request["top_k"] = *options.top_k;
  if (options.repeat_penalty != 1 || !options.advised_repeat_penalty)
    request["repeat_penalty"] = options.repeat_penalty;
  // llama-server's seeds have 32 bits, and the largest means none.
  if (options.seed) request["seed"] = *options.seed % std::numeric_limits<std::uint32_t>::max();
  for (const auto [token, bias] : options.logit_bias) request["logit_bias"][std::to_string(token)] = bias;
  return request;
}

Json content_of(const Message& message) {
  if (message.images.empty()) return message.content;
  Json parts = Json::array();
  std::size_t done = 0;
  const auto add_text_before = [&](std::size_t end) {
    if (end > done) parts.push_back({{"type", "text"}, {"text", message.content.substr(done, end - done)}});
    done = end;
  };
  for (const Image& image : message.images) {
    add_text_before(image.offset);
    // llama-server tells an image's type from its bytes.
    parts.push_back({{"type", "image_url"},
                     {"image_url", {{"url", "data:image/jpeg;base64," + media::encode_base64(image.bytes)}}}});
  }
  add_text_before(message.content.size());
  return parts;
}

Json messages_of(const std::vector<Message>& messages) {
  Json all = Json::array();
  std::deque<std::string> unanswered;
  int calls = 0;
  for (const Message& message : messages) {
    Json& turn = all.emplace_back(Json{{"role", message.role}, {"content", content_of(message)}});
    if (!message.reasoning.empty()) turn["reasoning_content"] = message.reasoning;
    if (message.role != "tool") unanswered.clear();
    for (const auto& [name, arguments] : message.tool_calls) {
      // Mistral's template insists on nine letters or digits.
      const std::string& id = unanswered.emplace_back(std::format("call{:05}", ++calls));
      turn["tool_calls"].push_back(
          {{"id", id}, {"type", "function"}, {"function", {{"name", name}, {"arguments", arguments}}}});
    }
    if (message.role != "tool" || unanswered.empty()) continue;
    turn["tool_call_id"] = unanswered.front();
    unanswered.pop_front();
  }
  return all;
}

TokenLogprob read_logprob(const Json& token) {
  const auto bytes = field_or(token, "bytes", std::vector<unsigned char>());
  return {field_or(token, "id", 0), std::string(bytes.begin(), bytes.end()), field_or(token, "logprob", 0.F)};
}

}  // namespace

Json llama_chat_request(const std::vector<Message>& messages, const ChatOptions& options) {
  if (options.must_call_tool && options.tools.empty()) fail<OptionError>("a tool must be called, but there are none");
  Json request = streamed_request(options);
  request["messages"] = messages_of(messages);
  for (const auto& [name, description, parameters] : options.tools) {
    const Json function = {{"name", name},
                           {"description", description},
                           {"parameters", parameters.empty() ? Json::object() : Json::parse(parameters)}};
    request["tools"].push_back({{"type", "function"}, {"function", function}});
    request["tool_choice"] = options.must_call_tool ? "required" : "auto";
    request["parallel_tool_calls"] = options.parallel_tool_calls;
  }
  if (!options.json_schema.empty())
    request["response_format"] = {{"type", "json_schema"},
                                  {"json_schema", {{"schema", Json::parse(options.json_schema)}}}};
  if (options.think) request["chat_template_kwargs"]["enable_thinking"] = *options.think;
  if (options.logprobs) request.update({{"logprobs", true}, {"top_logprobs", std::max(*options.logprobs, 1)}});
  return request;
}

Json llama_completion_request(const Json& prompt, const GenerateOptions& options) {
  Json request = streamed_request(options);
  request["prompt"] = prompt;
  if (!options.json_schema.empty()) request["json_schema"] = Json::parse(options.json_schema);
  if (options.logprobs) request["n_probs"] = std::max(*options.logprobs, 1);
  return request;
}

void throw_llama_error(const Json& error) {
  const std::string message = "llama-server: " + field_or<std::string>(error, "message", error.dump());
  if (field(error, "type") == "exceed_context_size_error" || message.find("too large to process") != std::string::npos)
    throw PromptTooLong(message);
  if (field(error, "code") == 400) throw OptionError(message);
  throw ChildError(message);
}

void LlamaReplyReader::read_line(std::string_view line) {
  constexpr std::string_view kData = "data: ";
  if (!line.starts_with(kData) || line.substr(kData.size()).starts_with("[DONE]")) return;
  const Json event = Json::parse(line.substr(kData.size()));
  if (event.contains("error")) throw_llama_error(event["error"]);
  for (const Json& choice : field(event, "choices")) read_choice(choice);
  const Json& usage = field(event, "usage");
  const Json& timings = field(event, "timings");
  reply_.prompt_tokens = field_or(usage, "prompt_tokens", reply_.prompt_tokens);
  reply_.reply_tokens = field_or(usage, "completion_tokens", reply_.reply_tokens);
  if (timings.is_null()) return;
  reply_.cached_tokens = field_or(timings, "cache_n", 0);
  reply_.prompt_seconds = field_or(timings, "prompt_ms", 0.0) / 1000;
  reply_.reply_seconds = field_or(timings, "predicted_ms", 0.0) / 1000;
}

void LlamaReplyReader::read_choice(const Json& choice) {
  for (const Json& token : field(field(choice, "logprobs"), "content")) {
    TokenChoice& chosen = reply_.logprobs.emplace_back(read_logprob(token));
    for (const Json& other : field(token, "top_logprobs")) {
      if (std::ssize(chosen.likeliest) < options_.logprobs) chosen.likeliest.push_back(read_logprob(other));
    }
    if (options_.on_token) options_.on_token(chosen);
  }
  const auto add = [](const std::string& piece, std::string& whole, const auto& tell) {
    whole += piece;
    if (tell && !piece.empty()) tell(piece);
  };
  const Json& delta = field(choice, "delta");
  add(field_or<std::string>(delta, "reasoning_content", ""), reply_.message.reasoning, options_.on_reasoning);
  add(field_or(delta, "content", field_or<std::string>(choice, "text", "")), reply_.message.content, options_.on_text);
  for (const Json& piece : field(delta, "tool_calls")) {
    ToolCall& call = calls_[field_or(piece, "index", 0)];
    call.name += field_or<std::string>(field(piece, "function"), "name", "");
    call.arguments += field_or<std::string>(field(piece, "function"), "arguments", "");
  }
  if (field(choice, "finish_reason").is_null()) return;
  has_finished_ = true;
  if (choice["finish_reason"] == "length") reply_.finish_reason = FinishReason::length;
}

Reply LlamaReplyReader::finish() {
  if (!has_finished_) fail<ChildError>("llama-server's reply broke off");
  for (auto& [index, call] : calls_) {
    if (call.arguments.empty() && reply_.finish_reason != FinishReason::length) call.arguments = "{}";
    if (!Json::accept(call.arguments)) {
      reply_.finish_reason = FinishReason::length;
      break;
    }
    reply_.message.tool_calls.push_back(call);
    if (options_.on_tool_call) options_.on_tool_call(call);
  }
  if (!calls_.empty() && reply_.finish_reason == FinishReason::stop) reply_.finish_reason = FinishReason::tool_calls;
  return std::move(reply_);
}

}  // namespace hearth::relay
