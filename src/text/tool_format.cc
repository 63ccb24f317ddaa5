#include "text/tool_format.h"

#include "base/fail.h"

namespace hearth::text {
namespace {

using Symbol = Grammar::Symbol;

Json parameters_of(const Tool& tool) {
  const Json given =
      tool.parameters.empty() ? Json::object() : parse_json(tool.parameters, "the schema of " + tool.name);
  if (!given.is_object()) fail<OptionError>("the schema of {} must be an object", tool.name);
  return given.empty() ? Json{{"type", "object"}, {"properties", Json::object()}} : given;
}

std::string instructions(const std::vector<Tool>& tools) {
  std::string text = "You can use these tools:\n<tools>\n";
  for (const Tool& tool : tools) text += describe_tool(tool).dump() + '\n';
  return text +
         "</tools>\nTo use one, write:\n<tool_call>\n{\"name\": \"its name\", \"arguments\": {its "
         "arguments}}\n</tool_call>";
}

void append_message(Message& to, std::string_view between, const Message& added) {
  to.content += between;
  for (const Image& image : added.images) to.images.emplace_back(image).offset += to.content.size();
  to.content += added.content;
}

Symbol add_call(Grammar& grammar, const std::vector<Tool>& tools, const ToolFormat& format) {
  // A tool's schema is a description first, and one keyword should not cost a client all its tools.
  JsonRules rules(grammar, JsonRules::Unenforced::ignore);
  const auto key = [&](const std::string& name) {
    return grammar.sequence({rules.space(), grammar.literal('"' + name + "\":"), rules.space()});
  };
  const Symbol between = grammar.sequence({grammar.literal(","), key(format.arguments_key)});
  std::vector<Grammar::Symbols> each;
  for (const Tool& tool : tools) {
    Json parameters = parameters_of(tool);
    parameters["type"] = "object";
    each.push_back({grammar.literal(Json(tool.name).dump()), between, rules.add(parameters)});
  }
  const Symbol object =
      grammar.sequence({grammar.literal("{"), key("name"), grammar.choice(each), rules.space(), grammar.literal("}")});
  return format.open.empty() ? object
                             : grammar.sequence({rules.space(), object, rules.space(), grammar.literal(format.close)});
}

/// Any text, which once it spells `marker` goes on with `then`. The marker's first byte occurs in it only once.
Symbol add_text_until(Grammar& grammar, std::string_view marker, Symbol then) {
  std::vector<Symbol> matched;
  matched.reserve(marker.size() + 1);
  for (std::size_t count = 0; count < marker.size(); ++count) matched.push_back(grammar.sequence({}));
  matched.push_back(then);
  for (std::size_t count = 0; count < marker.size(); ++count) {
    const ByteSet others =
        ByteSet().set().reset(static_cast<unsigned char>(marker[0])).reset(static_cast<unsigned char>(marker[count]));
    grammar.add_alternative(matched[count], {grammar.literal(marker.substr(count, 1)), matched[count + 1]});
    grammar.add_alternative(matched[count], {grammar.bytes(others), matched[0]});
    if (count > 0) grammar.add_alternative(matched[count], {grammar.literal(marker.substr(0, 1)), matched[1]});
  }
  return matched[0];
}

Symbol add_tool_reply(Grammar& grammar, const ChatOptions& options, const ToolFormat& format,
                      std::optional<Symbol> answer) {
  const Symbol open = grammar.literal(format.open);
  const Symbol call = add_call(grammar, options.tools, format);
  const Symbol gap = grammar.repeat(grammar.one_of(" \n"), 0, 2);
  const bool several = options.parallel_tool_calls && !format.open.empty();
  const Symbol calls =
      grammar.sequence({call, gap, grammar.repeat(grammar.sequence({open, call, gap}), 0, several ? -1 : 0)});
  if (options.must_call_tool) return grammar.sequence({open, calls});
  if (answer) return grammar.choice({{open, calls}, {*answer}});
  if (!format.open.empty()) return add_text_until(grammar, format.open, calls);
  const Symbol text =
      grammar.optional({grammar.bytes(ByteSet().set().reset('{')), grammar.repeat(grammar.range(0, 255), 0, -1)});
  return grammar.choice({{calls}, {text}});
}

}  // namespace

ToolFormat ToolFormat::of_template(const std::string& chat_template) {
  const auto mentions = [&](const char* text) { return chat_template.find(text) != std::string::npos; };
  if (mentions("ipython") && mentions("\"parameters\"")) return {"", "", "parameters"};
  return {.is_native = mentions("<tool_call>")};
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
    // Some templates insist that the roles alternate.
    if (std::exchange(after_result, is_result) && message.role == "user") {
      append_message(result.back(), "\n", message);
    } else {
      result.push_back(std::move(message));
    }
  }
  if (tools.empty()) return result;
  if (result.front().role != "system") result.insert(result.begin(), {"system"});
  result.front().content += (result.front().content.empty() ? "" : "\n\n") + instructions(tools);
  return result;
}

std::shared_ptr<const Grammar> reply_grammar(const ChatOptions& options, const ToolFormat& format) {
  if (options.tools.empty() && options.json_schema.empty()) return nullptr;
  const auto grammar = std::make_shared<Grammar>();
  std::optional<Symbol> answer;
  if (!options.json_schema.empty()) {
    answer = JsonRules(*grammar, JsonRules::Unenforced::refuse).add(parse_json(options.json_schema, "the schema"));
  }
  grammar->set_root(options.tools.empty() ? *answer : add_tool_reply(*grammar, options, format, answer));
  return grammar;
}

}  // namespace hearth::text
