#pragma once

#include <memory>

#include "hearth/generate_options.h"
#include "text/json_schema.h"

namespace hearth::text {

/// How a model writes a call: `open`, {"name": ..., `arguments_key`: {...}}, `close`.
struct ToolFormat {
  static ToolFormat of_template(const std::string& chat_template);

  /// Without markers, a reply is either one call or text.
  std::string open = "<tool_call>";
  std::string close = "</tool_call>";
  std::string arguments_key = "arguments";
  /// Whether the template describes tools in this form. If not, Hearth does.
  bool is_native = true;
};

/// As OpenAI lists it.
Json describe_tool(const Tool& tool);
/// An OptionError if they are not JSON.
Json arguments_of(const ToolCall& call);

/// For a model whose template has no tools: the same conversation, with the tools, calls and results as plain text.
std::vector<Message> with_tools_in_text(const std::vector<Message>& messages, const std::vector<Tool>& tools);

/// Null if the reply is free.
std::shared_ptr<const Grammar> reply_grammar(const ChatOptions& options, const ToolFormat& format);

}  // namespace hearth::text
