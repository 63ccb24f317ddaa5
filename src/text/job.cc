#include "text/job.h"

#include "hearth/error.h"
#include "text/prompt_lookup.h"
#include "text/text_stream.h"

namespace hearth::text {
namespace {

/// The end of a prompt asks the question, so it sees everything.
constexpr int kDenseTail = 100;
constexpr std::chrono::milliseconds kCancelPoll(20);

int max_tokens_of(const Request& request, int context_length) {
  const int max = request.options.max_tokens;
  return max > 0 ? std::min<std::ptrdiff_t>(context_length, std::ssize(request.prompt) + max) : context_length;
}

}  // namespace

Job::Job(const Request& request, const Model& model)
    : Sequence{request.prompt, request.images},
      tokenizer_(*model.conventions.tokenizer),
      prompt_size_(static_cast<int>(tokens.size())),
      max_tokens_(max_tokens_of(request, model.context_length)),
      max_draft_tokens_(request.options.max_draft_tokens),
      logprobs_(request.options.logprobs),
      sampler_(request.options, model.conventions, request.grammar) {
  if (request.first_scored > 0) first_scored = request.first_scored - 1;
  if (const auto [threshold, block_size, stride, start] = request.options.sparse; threshold < 1) {
    sparse = {threshold, block_size, stride, start, std::max(0, std::min(prompt_size_, first_scored) - kDenseTail)};
  }
}

int Job::first_needed() const {
  return std::max(computed, std::min(first_scored, static_cast<int>(tokens.size()) - 1));
}

void Job::take_logits(int position, std::span<const float> logits) {
  Event event{.in_prompt = position + 1 < std::ssize(tokens), .cached_tokens = *cached};
  if (event.in_prompt) {
    // After a preemption, what has been scored is not scored again.
    first_scored = position + 2 < prompt_size_ ? position + 1 : std::numeric_limits<int>::max();
  } else {
    first_scored = std::numeric_limits<int>::max();
    tokens.push_back(sampler_.choose(logits, tokens));
    if (std::ssize(tokens) == max_tokens_) event.finish = FinishReason::length;
    if (sampler_.is_end(tokens.back())) event.finish = FinishReason::stop;
  }
  event.choice.token = tokens[position + 1];
  if (logprobs_) event.choice = describe_token(logits, event.choice.token, *logprobs_, tokenizer_);
  event.time = Clock::now();
  post(std::move(event));
}

void Job::make_draft(int limit) {
  const int room = std::min(static_cast<int>(pages.size()) * graph::kPageSize, max_tokens_ - 1);
  limit = std::min({limit, max_draft_tokens_, room - static_cast<int>(tokens.size())});
  if (limit <= 0) return;
  const std::span<const int> copied = look_up_continuation(tokens, limit);
  draft.assign(copied.begin(), copied.end());
  if (!draft.empty()) return;
  draft = tokenizer_.encode(tokenizer_.escaped(sampler_.forced_text()));
  // The last token of forced text usually merges with what follows it.
  draft.resize(std::clamp(static_cast<int>(draft.size()) - 1, 0, limit));
}

void Job::fail(std::exception_ptr error) { post({.error = std::move(error)}); }

void Job::post(Event event) {
  if (event.finish || event.error) over_ = true;
  {
    const std::scoped_lock lock(mutex_);
    events_.push_back(std::move(event));
  }
  posted_.notify_one();
}

Job::Event Job::next_event(const std::function<bool()>& should_cancel) {
  while (true) {
    if (should_cancel && should_cancel()) throw Cancelled();
    std::unique_lock lock(mutex_);
    if (!posted_.wait_for(lock, kCancelPoll, [this] { return !events_.empty(); })) continue;
    Event event = std::move(events_.front());
    events_.pop_front();
    if (event.error) std::rethrow_exception(event.error);
    return event;
  }
}

Reply Job::collect(const GenerateOptions& options) {
  const std::shared_ptr<void> ending(nullptr, [this](void*) { over_ = true; });
  Reply reply = read_events(options);
  reply.drafted_tokens = accepted_drafts;
  if (reads.visible > 0) reply.attention_density = static_cast<double>(reads.read) / static_cast<double>(reads.visible);
  return reply;
}

Reply Job::read_events(const GenerateOptions& options) {
  Reply reply{.prompt_tokens = prompt_size_};
  const auto add_text = [&](const std::string& text) {
    reply.message.content += text;
    if (options.on_text && !text.empty()) options.on_text(text);
  };
  TextStream stream(options.stop);
  while (!stream.has_stopped()) {
    const Event event = next_event(options.should_cancel);
    const bool is_end = event.finish == FinishReason::stop;
    if (logprobs_ && !is_end) {
      reply.logprobs.push_back(event.choice);
      if (options.on_token) options.on_token(event.choice);
    }
    if (event.in_prompt) continue;
    const double seconds = std::chrono::duration<double>(event.time - start_).count();
    if (reply.reply_tokens++ == 0) reply.prompt_seconds = seconds;
    reply.reply_seconds = seconds - reply.prompt_seconds;
    reply.cached_tokens = event.cached_tokens;
    if (!is_end) add_text(stream.push(tokenizer_.bytes(event.choice.token)));
    if (!event.finish) continue;
    if (!stream.has_stopped()) reply.finish_reason = *event.finish;
    break;
  }
  add_text(stream.finish());
  return reply;
}

}  // namespace hearth::text
