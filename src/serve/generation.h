#pragma once

#include "serve/core.h"
#include "serve/fields.h"
#include "serve/net/http.h"
#include "text/chat.h"

namespace hearth::serve {

/// One request's use of a language model: its place in the queue, the lease and the accounts.
class Generation {
 public:
  /// Loads the model if need be, with at least `wanted_context` tokens if that is possible.
  Generation(Core& core, HttpRequest& request, const std::string& model_name, int wanted_context = 0);

  /// Makes a reply. Of the options it was prepared with, only the seed and the callbacks may differ.
  using Runner = std::function<Reply(const ChatOptions&)>;
  /// Checks a conversation and makes its prompt. Warnings about its tools go to the log.
  Runner chat(const std::vector<Message>& messages, ChatOptions options) const;
  /// The same for plain text to continue, or token ids. With `echo`, the prompt goes to the callbacks first.
  Runner completion(const Json& prompt, const GenerateOptions& options, bool echo = false) const;
  /// The request and the answer are OpenAI's.
  Json embeddings(const Json& request) const;

  const Model& model() const { return model_; }
  const std::string& model_name() const { return request_.record.model; }
  /// Passes a finished reply on.
  Reply account(Reply reply);

 private:
  /// Null for a model in Hearth's own engine. One that only makes embeddings is a Refusal.
  relay::ManagedLlama* relayed() const;

  Core& core_;
  HttpRequest& request_;
  QueuePlace place_;
  Model model_;
  ModelPool::Lease lease_;
};

std::optional<std::uint64_t> read_seed(const Fields& fields);
/// The fields that OpenAI's requests and Ollama's options both have.
void read_sampling(const Fields& fields, GenerateOptions& options);
/// "sparse_attention": false, true or {"threshold", "block_size", "stride"}.
SparseAttention read_sparse_attention(const Fields& fields);
std::vector<Tool> read_tools(const Fields& fields);

/// A list in the form that OpenAI and Ollama share.
Json describe_logprobs(const std::vector<TokenChoice>& choices);
Json timings(const Reply& reply);

}  // namespace hearth::serve
