#pragma once

#include <nlohmann/json.hpp>

#include "hearth/generate_options.h"

// Hearth's requests and replies in llama-server's dialect of OpenAI's protocol.

namespace hearth::relay {

using Json = nlohmann::ordered_json;

Json llama_chat_request(const std::vector<Message>& messages, const ChatOptions& options);
/// `prompt` is text or a list of token ids.
Json llama_completion_request(const Json& prompt, const GenerateOptions& options);

/// Throws the error of Hearth's that stands for llama-server's "error" object.
[[noreturn]] void throw_llama_error(const Json& error);

/// Makes a reply of the events of a stream, and passes its parts to the options' callbacks.
class LlamaReplyReader {
 public:
  explicit LlamaReplyReader(const ChatOptions& options) : options_(options) {}

  void read_line(std::string_view line);
  /// Calls come last and whole, since only the end tells whether the last of them was cut.
  Reply finish();

 private:
  void read_choice(const Json& choice);

  const ChatOptions& options_;
  Reply reply_;
  std::map<int, ToolCall> calls_;
  bool has_finished_ = false;
};

}  // namespace hearth::relay
