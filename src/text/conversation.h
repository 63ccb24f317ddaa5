#pragma once

#include "hearth/generate_options.h"

// Rewrites of a conversation for a chat template that cannot take it as it is.

namespace hearth::text {

/// For a template that knows no tools: the tools, calls and results become plain text.
std::vector<Message> with_tools_in_text(const std::vector<Message>& messages, const std::vector<Tool>& tools);

/// A schema's descriptions are meant for the model, so a schema that has any goes into the system message.
std::vector<Message> with_schema_in_text(std::vector<Message> messages, const std::string& json_schema);

/// For a template that insists on at most one system message, and then on the user and the assistant in turn.
/// Neighbours of one role are merged, and a later system message counts as the user's.
std::vector<Message> with_alternating_turns(const std::vector<Message>& messages);

}  // namespace hearth::text
