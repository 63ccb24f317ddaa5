#include "text/reply_grammar.h"

#include "base/fail.h"
#include "text/schema/compiler.h"
#include "text/schema/lookahead.h"

namespace hearth::text {
namespace {

using schema::Schema;

const Schema& add_answer(schema::SchemaSet& set, const std::string& text) {
  const Schema& answer = schema::compile(parse_json(text, "the schema"), set, [](const std::string& problem) {
    fail<OptionError>("the schema's {}", problem);
  });
  if (schema::is_dead_end(answer, {}, set.alphabet())) fail<OptionError>("the schema allows no value at all");
  return answer;
}

const Schema& add_arguments(schema::SchemaSet& set, const Tool& tool, const ChatOptions& options) {
  const auto warn = [&](const std::string& problem) {
    if (options.on_warning) options.on_warning(std::format("in the tool {}, {}, and is ignored", tool.name, problem));
  };
  const Json parameters = parameters_of(tool);
  Schema& arguments = set.add();
  arguments.types.reset().set(schema::kObject);
  arguments.is_signature = true;
  try {
    Schema& given = schema::compile(parameters, set, warn);
    given.types.set(schema::kObject);
    arguments.all_of = {&given};
  } catch (const OptionError& error) {
    warn(error.what());
  }
  return arguments;
}

const Schema& add_call(schema::SchemaSet& set, const ChatOptions& options, const ToolFormat& format) {
  Schema& any = set.add();
  for (const Tool& tool : options.tools) {
    Schema& call = set.add();
    call.types.reset().set(schema::kObject);
    call.properties = {{"name", &set.add_enum(Json::array({tool.name}))},
                       {format.arguments_key, &add_arguments(set, tool, options)}};
    call.required = {"name", format.arguments_key};
    call.additional_properties = &set.add_false();
    any.any_of.push_back(&call);
  }
  return any;
}

bool is_held_to_a_form(const ChatOptions& options) { return options.must_call_tool || !options.json_schema.empty(); }

}  // namespace

bool may_reason(const ChatOptions& options) { return !is_held_to_a_form(options) || options.think == true; }

std::shared_ptr<const ReplyGrammar> reply_grammar(const ChatOptions& options, const ToolFormat& format,
                                                  bool starts_in_reasoning) {
  if (options.tools.empty() && options.json_schema.empty()) return nullptr;
  const auto grammar = std::make_shared<ReplyGrammar>();
  if (!options.json_schema.empty()) grammar->answer = &add_answer(grammar->schemas, options.json_schema);
  if (!options.tools.empty()) grammar->call = &add_call(grammar->schemas, options, format);
  if (options.must_call_tool) grammar->answer = nullptr;
  grammar->bare_value = grammar->answer;
  if (format.open.empty() && grammar->call != nullptr) {
    Schema& either = grammar->schemas.add();
    either.any_of = {grammar->call, grammar->answer};
    std::erase(either.any_of, nullptr);
    grammar->bare_value = &either;
  }
  grammar->format = format;
  grammar->allows_text = !is_held_to_a_form(options);
  grammar->allows_several_calls = options.parallel_tool_calls;
  grammar->allows_reasoning = may_reason(options);
  grammar->starts_in_reasoning = starts_in_reasoning;
  return grammar;
}

}  // namespace hearth::text
