#pragma once

#include "formats/language/checkpoint.h"
#include "hearth/generate_options.h"
#include "text/json.h"

namespace hearth::text {

/// How a model writes a call: `open`, {"name": ..., `arguments_key`: {...}}, `close`.
struct ToolFormat {
  static ToolFormat of(const formats::LanguageConventions& conventions);

  /// Without markers, a reply is either one call or text.
  std::string open = "<tool_call>";
  std::string close = "</tool_call>";
  std::string arguments_key = "arguments";
  /// Whether the template describes tools in this form. If not, Hearth does.
  bool is_native = true;
  /// A special token that may come before a call without markers, as Llama's <|python_tag|> does.
  std::optional<int> call_token;
};

/// An OptionError if they are not a JSON object.
Json parameters_of(const Tool& tool);
/// As OpenAI lists it.
Json describe_tool(const Tool& tool);
/// An OptionError if they are not JSON.
Json arguments_of(const ToolCall& call);

}  // namespace hearth::text
