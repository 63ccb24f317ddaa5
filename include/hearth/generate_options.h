#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hearth/reply.h"

namespace hearth {

/// XAttention: a prompt attends only to the blocks of itself that a cheap estimate picks.
struct SparseAttention {
  /// The share of the estimated attention that is kept. 1 is dense.
  float threshold = 0.95F;
  /// A multiple of 64, and of the stride.
  int block_size = 64;
  /// The estimate looks at one score in this many.
  int stride = 8;
  /// Positions before this one are dense.
  int start = 4096;
};

struct GenerateOptions {
  /// 0 goes on to the end of the context.
  int max_tokens = 0;
  std::vector<std::string> stop;

  /// Each is by default the model's own advice, else 0.7, 0.9 and no limit. A temperature of 0 is greedy.
  std::optional<float> temperature;
  std::optional<float> top_p;
  std::optional<int> top_k;
  float min_p = 0;
  /// On the reply's own tokens.
  float presence_penalty = 0;
  float frequency_penalty = 0;
  /// On the last 64 tokens, the prompt's included.
  float repeat_penalty = 1;
  std::map<int, float> logit_bias;
  std::optional<std::uint64_t> seed;

  /// Reports each token's log-probability, with this many of the likeliest tokens beside it.
  std::optional<int> logprobs;
  /// JSON text. The reply is held to it while it is sampled.
  std::string json_schema;
  SparseAttention sparse;

  // These run on the calling thread.

  /// The pieces are whole characters, and add up to the reply's text.
  std::function<void(const std::string&)> on_text;
  /// Only with `logprobs`. It comes before the token's text.
  std::function<void(const TokenChoice&)> on_token;
  std::function<bool()> should_cancel;

  /// Whether a `repeat_penalty` of 1 gives way to the model's own advice.
  bool advised_repeat_penalty = true;
  /// Tokens that are guessed from the prompt or the schema, and checked in one step. It changes only the speed.
  int max_draft_tokens = 7;
};

struct Tool {
  std::string name;
  std::string description;
  /// A JSON schema, as text.
  std::string parameters;
};

struct ChatOptions : GenerateOptions {
  /// The reply may call these. A call always has a tool's name, and arguments that fit its schema.
  std::vector<Tool> tools;
  bool must_call_tool = false;
  bool parallel_tool_calls = true;
  /// Whether a model that can reason first does so. By default, as its template has it.
  std::optional<bool> think;

  std::function<void(const std::string&)> on_reasoning;
  std::function<void(const ToolCall&)> on_tool_call;
  /// Is told of each keyword in a tool's schema that is left out, because it is malformed or cannot be enforced.
  std::function<void(const std::string&)> on_warning;
};

}  // namespace hearth
