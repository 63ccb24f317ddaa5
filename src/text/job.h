#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "text/engine.h"
#include "text/sampler.h"

namespace hearth::text {

/// One request, between the engine's thread, which makes its tokens, and the caller's, which makes text of them.
class Job : public Sequence {
 public:
  Job(const Request& request, const Model& model);

  // For the engine's thread.

  /// The first position, from `computed` on, whose logits are needed.
  int first_needed() const;
  bool needs_all_logits() const { return sampler_.needs_all_logits(); }
  /// Scores the token after `position`, or chooses it.
  void take_logits(int position, std::span<const float> logits);
  /// Whether the next step only has the reply's last token to compute.
  bool is_replying() const { return remaining() == 1 && std::ssize(tokens) > prompt_size_; }
  /// Guesses up to `limit` of the next tokens into `draft`, within the pages that the job holds.
  void make_draft(int limit);
  /// A step computes these after `tokens`. Each token is still sampled as without them, and where it equals the
  /// draft's, the logits for the one after it are there already.
  std::vector<int> draft;
  std::atomic<int> accepted_drafts = 0;
  void fail(std::exception_ptr error);
  bool is_over() const { return over_; }
  graph::PageReads reads;

  /// For the caller's thread. Leaving it in any way ends the job.
  Reply collect(const GenerateOptions& options);

 private:
  using Clock = std::chrono::steady_clock;

  struct Event {
    TokenChoice choice;
    bool in_prompt = false;
    std::optional<FinishReason> finish;
    std::exception_ptr error;
    int cached_tokens = 0;
    Clock::time_point time = Clock::now();
  };

  void post(Event event);
  Event next_event(const std::function<bool()>& should_cancel);
  Reply read_events(const GenerateOptions& options);

  const formats::TextTokenizer& tokenizer_;
  const int prompt_size_;
  const int max_tokens_;
  const int max_draft_tokens_;
  const std::optional<int> logprobs_;
  const Clock::time_point start_ = Clock::now();
  Sampler sampler_;
  std::atomic<bool> over_ = false;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Event> events_;
};

}  // namespace hearth::text
