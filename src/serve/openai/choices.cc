#include "serve/openai/choices.h"

#include <charconv>
#include <climits>
#include <ctime>
#include <random>

namespace hearth::serve {
namespace {

std::string read_schema(const Fields& format) {
  const std::string type = format.choice("type", {"text", "json_object", "json_schema"});
  if (type == "text") return "";
  const Fields described = type == "json_schema" ? format.object("json_schema") : format;
  return described.has("schema") ? described.raw("schema").dump() : R"({"type": "object"})";
}

std::map<int, float> read_biases(const Fields& fields) {
  const Fields given = fields.object("logit_bias");
  std::map<int, float> biases;
  for (const auto& [key, value] : fields.raw("logit_bias").items()) {
    int token = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), token);
    if (error != std::errc() || end != key.data() + key.size())
      refuse({400, "invalid_value", "logit_bias"}, "'{}' is not a token's id", key);
    biases[token] = given.number(key, -100, 100).value_or(0);
  }
  return biases;
}

void read_tool_choice(const Fields& fields, ChatOptions& options) {
  options.tools = read_tools(fields);
  options.parallel_tool_calls = fields.flag("parallel_tool_calls").value_or(true);
  if (!fields.raw("tool_choice").is_object()) {
    const std::string choice = fields.choice("tool_choice", {"auto", "none", "required"});
    if (choice == "none") options.tools.clear();
    options.must_call_tool = choice == "required";
    return;
  }
  const std::string name = fields.object("tool_choice").object("function").required_text("name");
  std::erase_if(options.tools, [&](const Tool& tool) { return tool.name != name; });
  if (options.tools.empty()) refuse({400, "invalid_value", "tool_choice"}, "there is no tool '{}'", name);
  options.must_call_tool = true;
  options.parallel_tool_calls = false;
}

/// Makes all choices, and returns "usage" and "timings".
Json make_choices(const Completion& completion, int count, std::optional<std::uint64_t> seed, bool streamed,
                  const ChoiceSender& send) {
  Reply total;
  for (int index = 0; index < completion.prompts * count; ++index) {
    const auto send_numbered = [&](Json choice) {
      choice["index"] = index;
      send(std::move(choice));
    };
    const Reply reply = completion.generation->account(
        completion.choose(index / count, seed ? std::optional(*seed + index % count) : seed, streamed, send_numbered));
    total.reply_tokens += reply.reply_tokens;
    total.drafted_tokens += reply.drafted_tokens;
    total.reply_seconds += reply.reply_seconds;
    if (index % count != 0) continue;
    total.prompt_tokens += reply.prompt_tokens;
    total.cached_tokens += reply.cached_tokens;
    total.prompt_seconds += reply.prompt_seconds;
    total.attention_density = reply.attention_density;
  }
  return {{"usage",
           {{"prompt_tokens", total.prompt_tokens},
            {"completion_tokens", total.reply_tokens},
            {"total_tokens", total.prompt_tokens + total.reply_tokens},
            {"prompt_tokens_details", {{"cached_tokens", total.cached_tokens}}}}},
          {"timings", timings(total)}};
}

}  // namespace

std::string random_id(std::string_view prefix) {
  std::random_device random;
  return std::format("{}{:08x}{:08x}{:08x}", prefix, random(), random(), random());
}

const char* finish_name(FinishReason reason) {
  return reason == FinishReason::stop ? "stop" : reason == FinishReason::length ? "length" : "tool_calls";
}

void read_generate_options(const Fields& fields, const HttpRequest& request, GenerateOptions& options) {
  read_sampling(fields, options);
  // llama.cpp's clients send "n_predict" and "json_schema".
  const char* limit_field = fields.has("max_completion_tokens") ? "max_completion_tokens"
                            : fields.has("max_tokens")          ? "max_tokens"
                                                                : "n_predict";
  if (fields.raw(limit_field) != -1) options.max_tokens = fields.integer(limit_field, 1, INT_MAX).value_or(0);
  options.logit_bias = read_biases(fields);
  options.json_schema = read_schema(fields.object("response_format"));
  if (options.json_schema.empty() && fields.has("json_schema"))
    options.json_schema = fields.object("json_schema").all().dump();
  options.sparse = read_sparse_attention(fields);
  options.should_cancel = request.has_left();
}

ChatOptions read_chat_options(const Fields& fields, const HttpRequest& request) {
  if (!fields.raw("functions").empty())
    refuse({400, "invalid_value", "functions"}, "'functions' is not supported: give 'tools'");
  ChatOptions options;
  read_generate_options(fields, request, options);
  read_tool_choice(fields, options);
  if (fields.flag("logprobs") == true) options.logprobs = fields.integer("top_logprobs", 0, 20).value_or(0);
  if (const auto effort = fields.text("reasoning_effort")) options.think = effort != "none";
  if (const auto think = fields.object("chat_template_kwargs").flag("enable_thinking")) options.think = think;
  return options;
}

HttpResponse completion_reply(HttpRequest& request, const Fields& fields, Completion completion) {
  const int count = fields.integer("n", 1, kMaxChoices).value_or(1);
  if (completion.prompts * count > kMaxChoices)
    refuse({400, "invalid_value", "n"}, "a request may ask for {} choices in all", kMaxChoices);
  const bool streamed = fields.flag("stream").value_or(false);
  const auto seed = read_seed(fields);
  Json body = {{"id", random_id(completion.id_prefix)},
               {"object", streamed ? completion.chunk_object : completion.object},
               {"created", std::time(nullptr)},
               {"model", completion.generation->model_name()},
               {"choices", Json::array()}};
  if (!streamed) {
    body.update(make_choices(completion, count, seed, false,
                             [&](Json choice) { body["choices"].push_back(std::move(choice)); }));
    return json_reply(body);
  }

  const bool with_usage = fields.object("stream_options").flag("include_usage").value_or(false);
  const auto produce = [=, completion = std::move(completion)](const EventSender& send) {
    // The chunk that ends a choice waits, since without a chunk for the usage the last of them carries the timings.
    Json last;
    const Json totals = make_choices(completion, count, seed, true, [&](Json choice) {
      if (!last.is_null()) send("", std::exchange(last, nullptr));
      Json chunk = body;
      const bool finishes = !choice["finish_reason"].is_null();
      chunk["choices"].push_back(std::move(choice));
      finishes ? last.swap(chunk) : send("", chunk);
    });
    last["timings"] = totals["timings"];
    send("", last);
    last["choices"].clear();
    last["usage"] = totals["usage"];
    if (with_usage) send("", last);
  };
  return event_reply(request.record, ErrorShape::envelope, produce, "data: [DONE]\n\n");
}

}  // namespace hearth::serve
