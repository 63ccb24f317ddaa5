#pragma once

#include "text/prompt_images.h"
#include "text/tool_format.h"

namespace hearth::text {

/// A conversation that has been turned into a prompt and checked, so that what is left can fail only by mishap.
class Chat {
 public:
  Chat(Engine& engine, const std::vector<Message>& messages, const ChatOptions& options);

  /// `options` are the constructor's, but for their callbacks and their seed.
  Reply run(const ChatOptions& options) const;

 private:
  Engine& engine_;
  ToolFormat format_;
  PromptImages images_;
  Request request_;
  bool is_thinking_ = false;
  double decoding_seconds_ = 0;
};

/// The model's own template, applied to a conversation. It writes a marker for each image.
std::string render_chat(const formats::LanguageConventions& conventions, const std::vector<Message>& messages,
                        const ChatOptions& options);

/// For plain text to be continued. Text that is far past the context is refused without being read.
std::vector<int> prompt_tokens(const formats::LanguageConventions& conventions, std::string_view prompt,
                               int context_length = std::numeric_limits<int>::max());
Request completion_request(std::vector<int> prompt, const GenerateOptions& options);

}  // namespace hearth::text
