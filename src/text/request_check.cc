#include "text/request_check.h"

#include "base/check_range.h"

namespace hearth::text {
namespace {

constexpr int kNoLimit = std::numeric_limits<int>::max();

void check_sparse(const SparseAttention& sparse) {
  check_range("the sparse threshold", sparse.threshold, 0, 1);
  check_range("the sparse stride", sparse.stride, 1, 64);
  check_range("the sparse block size", sparse.block_size, graph::kPageSize, 8192);
  check_range("the sparse start", sparse.start, 0, 1 << 30);
  if (sparse.block_size % graph::kPageSize != 0 || sparse.block_size % sparse.stride != 0) {
    fail<OptionError>("the sparse block size must be a multiple of {} and of the stride {}, not {}", graph::kPageSize,
                      sparse.stride, sparse.block_size);
  }
}

void check_sampling(const GenerateOptions& options, int vocabulary_size) {
  check_range("the temperature", options.temperature.value_or(0), 0, 100);
  check_range("top_p", options.top_p.value_or(1), 0, 1);
  check_range("top_k", options.top_k.value_or(0), 0, kNoLimit);
  check_range("min_p", options.min_p, 0, 1);
  check_range("the presence penalty", options.presence_penalty, -2, 2);
  check_range("the frequency penalty", options.frequency_penalty, -2, 2);
  check_range("the repeat penalty", options.repeat_penalty, 0.1F, 10);
  for (const auto [token, bias] : options.logit_bias) {
    check_range("a biased token", token, 0, vocabulary_size - 1);
    check_range("a token's bias", bias, -100, 100);
  }
}

}  // namespace

void check_request(const Request& request, const Model& model) {
  const GenerateOptions& options = request.options;
  check_sampling(options, model.vocabulary_size);
  check_sparse(options.sparse);
  check_range("the most tokens", options.max_tokens, 0, kNoLimit);
  check_range("the number of log-probabilities", options.logprobs.value_or(0), 0, 20);
  check_range("the number of stop strings", options.stop.size(), 0, 64);
  for (const std::string& stop : options.stop) check_range("the bytes in a stop string", stop.size(), 1, 1000);

  if (request.prompt.empty()) fail<OptionError>("the prompt is empty");
  if (std::ssize(request.prompt) >= model.context_length) {
    fail<PromptTooLong>("the prompt has {} tokens, and the context holds {} with the reply", request.prompt.size(),
                        model.context_length);
  }
  for (const int token : request.prompt) check_range("a token of the prompt", token, 0, model.vocabulary_size - 1);
}

}  // namespace hearth::text
