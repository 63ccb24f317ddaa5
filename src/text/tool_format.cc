#include "text/tool_format.h"

#include "base/fail.h"

namespace hearth::text {

ToolFormat ToolFormat::of(const formats::LanguageConventions& conventions) {
  const auto mentions = [&](const char* text) { return conventions.chat_template.find(text) != std::string::npos; };
  if (!mentions("ipython") || !mentions("\"parameters\"")) return {.is_native = mentions("<tool_call>")};
  return {"", "", "parameters", true, conventions.tokenizer->find_added("<|python_tag|>")};
}

Json parameters_of(const Tool& tool) {
  Json given = tool.parameters.empty() ? Json::object() : parse_json(tool.parameters, "the schema of " + tool.name);
  // PHP and Lua write an empty object as an empty list.
  if (given.is_structured() && given.empty()) return {{"type", "object"}, {"properties", Json::object()}};
  if (!given.is_object()) fail<OptionError>("the schema of {} must be an object", tool.name);
  return given;
}

Json describe_tool(const Tool& tool) {
  Json function = {{"name", tool.name}};
  if (!tool.description.empty()) function["description"] = tool.description;
  function["parameters"] = parameters_of(tool);
  return {{"type", "function"}, {"function", function}};
}

Json arguments_of(const ToolCall& call) {
  return parse_json(call.arguments, "the 'arguments' of a call to " + call.name);
}

}  // namespace hearth::text
