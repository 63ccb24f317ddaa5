#include "text/conversation.h"

#include <format>

#include "text/tool_format.h"

namespace hearth::text {
namespace {

void append_message(Message& to, std::string_view between, const Message& added) {
  to.content += between;
  for (const Image& image : added.images) to.images.emplace_back(image).offset += to.content.size();
  to.content += added.content;
  to.tool_calls.insert(to.tool_calls.end(), added.tool_calls.begin(), added.tool_calls.end());
}

/// They go first, since a system message often ends with what changes, and the prefix cache stops at a change.
void add_instructions(std::vector<Message>& messages, std::string instructions) {
  Message system{"system", std::move(instructions)};
  if (messages.front().role != "system") {
    messages.insert(messages.begin(), std::move(system));
    return;
  }
  append_message(system, messages.front().content.empty() ? "" : "\n\n", messages.front());
  messages.front() = std::move(system);
}

std::string tool_instructions(const std::vector<Tool>& tools) {
  std::string text = "You can use these tools:\n<tools>\n";
  for (const Tool& tool : tools) text += describe_tool(tool).dump() + '\n';
  return text +
         "</tools>\nTo use one, write:\n<tool_call>\n{\"name\": \"its name\", \"arguments\": {its "
         "arguments}}\n</tool_call>";
}

/// Takes out each "enum" that would crowd the prompt. Tells whether the schema has a description.
bool abridge(Json& schema) {
  constexpr std::size_t kMaxShownValues = 64;
  if (!schema.is_structured()) return false;
  if (schema.contains("enum") && schema["enum"].is_array() && schema["enum"].size() > kMaxShownValues)
    schema.erase("enum");
  bool is_described = schema.contains("description") && schema["description"].is_string();
  for (Json& part : schema) is_described |= abridge(part);
  return is_described;
}

}  // namespace

std::vector<Message> with_tools_in_text(const std::vector<Message>& messages, const std::vector<Tool>& tools) {
  std::vector<Message> result;
  bool after_result = false;
  for (Message message : messages) {
    for (const ToolCall& call : std::exchange(message.tool_calls, {})) {
      arguments_of(call);
      message.content += std::format("{}<tool_call>\n{{\"name\": {}, \"arguments\": {}}}\n</tool_call>",
                                     message.content.empty() ? "" : "\n", Json(call.name).dump(), call.arguments);
    }
    const bool is_result = message.role == "tool";
    if (is_result) {
      const Message given = std::exchange(message, {"user"});
      append_message(message, "<tool_response>\n", given);
      message.content += "\n</tool_response>";
    }
    // The results of one turn's calls are one turn too.
    if (std::exchange(after_result, is_result) && message.role == "user") {
      append_message(result.back(), "\n", message);
    } else {
      result.push_back(std::move(message));
    }
  }
  if (!tools.empty()) add_instructions(result, tool_instructions(tools));
  return result;
}

std::vector<Message> with_schema_in_text(std::vector<Message> messages, const std::string& json_schema) {
  if (json_schema.empty()) return messages;
  if (Json schema = parse_json(json_schema, "the schema"); abridge(schema))
    add_instructions(messages, "Answer in JSON that fits this schema:\n" + schema.dump());
  return messages;
}

std::vector<Message> with_alternating_turns(const std::vector<Message>& messages) {
  std::vector<Message> result;
  for (Message message : messages) {
    const bool has_begun = !result.empty() && result.back().role != "system";
    if (has_begun && message.role == "system") message.role = "user";
    if (!has_begun && message.role == "assistant") result.push_back({"user"});
    if (!result.empty() && result.back().role == message.role && message.role != "tool") {
      append_message(result.back(), "\n\n", message);
    } else {
      result.push_back(std::move(message));
    }
  }
  return result;
}

}  // namespace hearth::text
