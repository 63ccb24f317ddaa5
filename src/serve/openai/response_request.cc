#include "serve/openai/response_request.h"

#include <climits>

#include "serve/refusal.h"

namespace hearth::serve {
namespace {

void refuse_stored_state(const Fields& fields) {
  for (const char* name : {"previous_response_id", "conversation", "prompt", "background"}) {
    if (!fields.has(name) || fields.raw(name) == false) continue;
    refuse({400, "invalid_value", name},
           "'{}' is not supported, since nothing is stored: send the whole conversation as 'input'", name);
  }
}

Json as_chat_content(const Fields& item, const std::string& name) {
  if (!item.raw(name).is_array()) return item.text(name).value_or("");
  Json parts = Json::array();
  for (const Fields& part : item.objects(name)) {
    const std::string type = part.choice("type", {"input_text", "output_text", "refusal", "input_image"});
    if (type == "input_image") {
      const Json image = {{"url", part.required_text("image_url")}, {"detail", part.raw("detail")}};
      parts.push_back({{"type", "image_url"}, {"image_url", image}});
    } else {
      parts.push_back({{"type", "text"}, {"text", part.raw(type == "refusal" ? "refusal" : "text")}});
    }
  }
  return parts;
}

/// Reasoning, text and calls are items of their own, and in a chat they are parts of one assistant turn.
class Turns {
 public:
  void add(const Fields& item) {
    const std::string type = item.choice("type", {"message", "reasoning", "function_call", "function_call_output"});
    if (type == "function_call_output") {
      add_result(item);
    } else if (type == "function_call") {
      const Json function = {{"name", item.required_text("name")}, {"arguments", item.raw("arguments")}};
      assistant_turn()["tool_calls"].push_back({{"id", item.raw("call_id")}, {"function", function}});
    } else if (type == "reasoning") {
      std::string text;
      for (const Fields& part : item.objects("content")) text += part.text("text").value_or("");
      assistant_turn()["reasoning_content"] = text;
    } else if (const std::string role = item.required_text("role");
               role == "assistant" && !assistant_turn().contains("content")) {
      assistant_turn()["content"] = as_chat_content(item, "content");
    } else {
      messages.push_back({{"role", role}, {"content", as_chat_content(item, "content")}});
    }
  }

  Json messages = Json::array();

 private:
  Json& assistant_turn() {
    if (messages.empty() || messages.back()["role"] != "assistant") messages.push_back({{"role", "assistant"}});
    return messages.back();
  }

  void add_result(const Fields& item) {
    messages.push_back(
        {{"role", "tool"}, {"tool_call_id", item.raw("call_id")}, {"content", as_chat_content(item, "output")}});
  }
};

Json as_chat_messages(const Fields& fields) {
  if (fields.raw("input").empty()) refuse({400, "missing_required_parameter", "input"}, "'input' is missing or empty");
  Turns turns;
  if (const std::string instructions = fields.text("instructions").value_or(""); !instructions.empty())
    turns.messages.push_back({{"role", "system"}, {"content", instructions}});
  if (fields.raw("input").is_string()) {
    turns.messages.push_back({{"role", "user"}, {"content", fields.raw("input")}});
  } else {
    for (const Fields& item : fields.objects("input")) turns.add(item);
  }
  return turns.messages;
}

}  // namespace

Fields as_chat_request(const Fields& response_request) {
  const Fields& given = response_request;
  refuse_stored_state(given);
  // Sampling, and Hearth's own fields, have the same names in both.
  Json chat = given.all();
  chat.erase("input");
  chat["messages"] = as_chat_messages(given);
  if (const auto limit = given.integer("max_output_tokens", 1, INT_MAX)) chat["max_completion_tokens"] = *limit;
  chat["reasoning_effort"] = given.object("reasoning").raw("effort");
  chat["logprobs"] = std::ranges::count(given.list("include"), "message.output_text.logprobs") > 0;
  chat["tools"] = Json::array();
  for (const Fields& tool : given.objects("tools"))
    chat["tools"].push_back({{"type", tool.raw("type")}, {"function", tool.all()}});
  if (given.raw("tool_choice").is_object()) {
    given.object("tool_choice").choice("type", {"function"});
    chat["tool_choice"] = {{"function", given.raw("tool_choice")}};
  }
  const Fields format = given.object("text").object("format");
  chat["response_format"] = {{"type", format.raw("type")}, {"json_schema", format.all()}};
  return Fields::of(std::move(chat));
}

}  // namespace hearth::serve
