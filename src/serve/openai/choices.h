#pragma once

#include "serve/generation.h"
#include "serve/net/replies.h"

// What OpenAI's responses, chat completions and text completions share.

namespace hearth::serve {

constexpr int kMaxChoices = 128;

std::string random_id(std::string_view prefix);
const char* finish_name(FinishReason reason);

/// All but the log-probabilities, which the two spell differently.
void read_generate_options(const Fields& fields, const HttpRequest& request, GenerateOptions& options);
ChatOptions read_chat_options(const Fields& fields, const HttpRequest& request);

/// Sends a piece of a choice, or in a reply that is not streamed the whole of it.
using ChoiceSender = std::function<void(Json choice)>;

struct Completion {
  std::string id_prefix;
  std::string object;
  std::string chunk_object;
  std::shared_ptr<Generation> generation;
  int prompts = 1;
  /// Makes a choice for one of the prompts, with this seed.
  std::function<Reply(int prompt, std::optional<std::uint64_t> seed, bool streamed, const ChoiceSender&)> choose;
};

/// Reads "n", "stream" and "stream_options". The choices are made in turn, and share their prompt through the cache.
HttpResponse completion_reply(HttpRequest& request, const Fields& fields, Completion completion);

}  // namespace hearth::serve
