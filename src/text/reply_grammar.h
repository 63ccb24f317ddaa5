#pragma once

#include "text/schema/schema_set.h"
#include "text/tool_format.h"

namespace hearth::text {

constexpr std::string_view kThink = "<think>";
constexpr std::string_view kEndThink = "</think>";

/// The forms that a reply may take: reasoning, and then text and tool calls, or one JSON value.
struct ReplyGrammar {
  schema::SchemaSet schemas;
  /// The request's schema, and that of a call to any of its tools. Either may be null.
  const schema::Schema* answer = nullptr;
  const schema::Schema* call = nullptr;
  /// What a value without markers must fit: the answer, or a call in a format that has none.
  const schema::Schema* bare_value = nullptr;
  ToolFormat format;
  bool allows_text = false;
  bool allows_several_calls = false;
  bool allows_reasoning = false;
  /// The prompt has opened the reasoning itself.
  bool starts_in_reasoning = false;
};

/// A reply that is held to a form reasons first only if the options ask for that.
bool may_reason(const ChatOptions& options);

/// Null if the reply is free. A keyword of the answer's schema that cannot be enforced is an OptionError. One of a
/// tool's is left out, with a warning, so that it does not cost a client all its tools.
std::shared_ptr<const ReplyGrammar> reply_grammar(const ChatOptions& options, const ToolFormat& format,
                                                  bool starts_in_reasoning = false);

}  // namespace hearth::text
