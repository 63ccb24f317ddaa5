#pragma once

#include <string>
#include <vector>

namespace hearth {

struct ToolCall {
  std::string name;
  /// A JSON object, as text.
  std::string arguments;
};

/// Whether a model looks at crops of an image as well as at the whole. Each costs as much as the whole.
enum class ImageDetail {
  automatic,  ///< As the model's makers set it up.
  low,
  high,
};

struct Image {
  /// A JPEG, PNG or WebP file.
  std::string bytes;
  ImageDetail detail = ImageDetail::automatic;
  /// How many bytes of the message's content come before it.
  std::size_t offset = 0;
  /// For error messages. By default, its number in the conversation.
  std::string name;
};

struct Message {
  /// "system", "user", "assistant" or "tool".
  std::string role;
  std::string content;
  std::vector<ToolCall> tool_calls;
  std::string reasoning;
  /// In the order in which they come.
  std::vector<Image> images;
};

struct TokenLogprob {
  int token = 0;
  /// May be part of a character.
  std::string bytes;
  /// The model's own, before temperature, penalties and schemas.
  float logprob = 0;
};

struct TokenChoice : TokenLogprob {
  std::vector<TokenLogprob> likeliest;
};

enum class FinishReason { stop, length, tool_calls };

struct Reply {
  Message message{"assistant"};
  FinishReason finish_reason = FinishReason::stop;
  std::vector<TokenChoice> logprobs;

  int prompt_tokens = 0;
  /// Those of the prompt's that an earlier request had computed.
  int cached_tokens = 0;
  int reply_tokens = 0;
  /// Up to the first token, and from there to the last.
  double prompt_seconds = 0;
  double reply_seconds = 0;
  /// The share of the prompt's attention that was computed: 1 where none of it was sparse.
  double attention_density = 1;
  /// Those of the reply's tokens that were guessed ahead, and so shared a step with the one before.
  int drafted_tokens = 0;
};

}  // namespace hearth
