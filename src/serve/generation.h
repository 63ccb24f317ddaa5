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

  /// Checks a conversation and makes its prompt. Warnings about its tools go to the log.
  std::shared_ptr<text::Chat> chat(const std::vector<Message>& messages, ChatOptions options) const;
  const Model& model() const { return model_; }
  text::Engine& engine() const { return lease_->language(); }
  const std::string& model_name() const { return request_.record.model; }
  /// Passes a finished reply on.
  Reply account(Reply reply);

 private:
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
