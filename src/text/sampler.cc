#include "text/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/fail.h"

namespace hearth::text {
namespace {

constexpr std::size_t kRepeatWindow = 64;
/// All tokens this far below the best, in nats, have under a millionth of the probability together.
constexpr float kNegligible = 27;
/// All of a model's requests wait while one token is chosen.
constexpr std::chrono::seconds kLongestChoice(30);

float repeat_penalty_of(const GenerateOptions& options, const formats::LanguageConventions& conventions) {
  return options.repeat_penalty != 1 || !options.advised_repeat_penalty
             ? options.repeat_penalty
             : conventions.sampling.repeat_penalty.value_or(1);
}

float largest(std::span<const float> values) {
  constexpr std::size_t kAtOnce = 16;
  std::array<float, kAtOnce> peaks;
  peaks.fill(-INFINITY);
  for (; values.size() >= kAtOnce; values = values.subspan(kAtOnce)) {
    for (std::size_t at = 0; at < kAtOnce; ++at) peaks[at] = std::max(peaks[at], values[at]);
  }
  for (const float value : values) peaks[0] = std::max(peaks[0], value);
  return std::ranges::max(peaks);
}

}  // namespace

TokenChoice describe_token(std::span<const float> logits, int token, int likeliest,
                           const formats::TextTokenizer& tokenizer) {
  const float peak = largest(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - peak);
  const auto describe = [&](int each) {
    return TokenLogprob{each, std::string(tokenizer.name(each)),
                        static_cast<float>(logits[each] - peak - std::log(total))};
  };
  TokenChoice choice{describe(token)};
  if (likeliest == 0) return choice;
  std::vector<int> order(logits.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + std::min<std::size_t>(likeliest, order.size());
  std::partial_sort(order.begin(), end, order.end(), [&](int a, int b) { return logits[a] > logits[b]; });
  std::transform(order.begin(), end, std::back_inserter(choice.likeliest), describe);
  return choice;
}

Sampler::Sampler(const GenerateOptions& options, const formats::LanguageConventions& conventions,
                 std::shared_ptr<const ReplyGrammar> grammar)
    : conventions_(conventions),
      options_(options),
      temperature_(options.temperature.value_or(conventions.sampling.temperature.value_or(0.7F))),
      top_p_(options.top_p.value_or(conventions.sampling.top_p.value_or(0.9F))),
      repeat_penalty_(repeat_penalty_of(options, conventions)),
      top_k_(options.top_k.value_or(conventions.sampling.top_k.value_or(0))),
      random_(options.seed ? *options.seed : std::random_device()()),
      grammar_(std::move(grammar)) {
  if (grammar_) state_.emplace(*grammar_);
}

bool Sampler::is_end(int token) const { return std::ranges::count(conventions_.end_tokens, token) > 0; }

bool Sampler::needs_all_logits() const {
  return temperature_ > 0 || state_ || options_.logprobs || !options_.logit_bias.empty() || repeat_penalty_ != 1 ||
         options_.presence_penalty != 0 || options_.frequency_penalty != 0;
}

std::optional<GrammarState> Sampler::state_after(int token) const {
  if (std::chrono::steady_clock::now() > deadline_)
    fail<OptionError>("the schema is too ambiguous: one token took over {} s to choose", kLongestChoice.count());
  std::optional<GrammarState> next = state_;
  const std::string_view bytes = conventions_.tokenizer->bytes(token);
  if (is_end(token) ? next->is_complete() : bytes.empty() ? next->advance_by_special(token) : next->advance(bytes))
    return next;
  return std::nullopt;
}

bool Sampler::try_take(int token) {
  std::optional<GrammarState> next = state_after(token);
  if (!next || next->is_dead_end()) return false;
  state_ = std::move(next);
  return true;
}

void Sampler::adjust(std::span<const int> history) {
  if (repeat_penalty_ != 1) {
    const auto recent = history.last(std::min(history.size(), kRepeatWindow));
    for (const int token : std::set(recent.begin(), recent.end())) {
      logits_[token] *= logits_[token] > 0 ? 1 / repeat_penalty_ : repeat_penalty_;
    }
  }
  for (const auto [token, count] : counts_)
    logits_[token] -= options_.presence_penalty + options_.frequency_penalty * count;
  for (const auto [token, bias] : options_.logit_bias) logits_[token] += bias;
}

double Sampler::gather_candidates(float peak) {
  const float floor = peak + temperature_ * std::max(-kNegligible, std::log(options_.min_p));
  candidates_.clear();
  double total = 0;
  for (int token = 0; token < std::ssize(logits_); ++token) {
    if (logits_[token] < floor) continue;
    candidates_.push_back({logits_[token], token});
    total += std::exp((logits_[token] - peak) / temperature_);
  }
  return total;
}

std::optional<int> Sampler::draw() {
  const float peak = largest(logits_);
  if (!std::isfinite(peak)) return std::nullopt;
  const int best = static_cast<int>(std::ranges::find(logits_, peak) - logits_.begin());
  if (temperature_ == 0) return best;
  const double total = gather_candidates(peak);
  return has_nucleus() ? draw_from_nucleus(peak, total, /*only_allowed=*/false)
                       : draw_from_all(peak, total).value_or(best);
}

// The grammar is asked only about tokens that could matter, the likeliest first.
std::optional<int> Sampler::draw_allowed() {
  candidates_.clear();
  for (int token = 0; token < std::ssize(logits_); ++token) {
    if (std::isfinite(logits_[token])) candidates_.push_back({logits_[token], token});
  }
  const std::optional<int> best = likeliest_allowed();
  if (!best || temperature_ == 0) return best;
  const float peak = logits_[*best];
  const double total = gather_candidates(peak);
  if (has_nucleus()) return draw_from_nucleus(peak, total, /*only_allowed=*/true);
  // With Gumbel noise, the likeliest of any set of tokens is a fair draw from that set.
  std::extreme_value_distribution<float> noise(0, temperature_);
  for (Candidate& candidate : candidates_) candidate.logit += noise(random_);
  return likeliest_allowed();
}

std::optional<int> Sampler::likeliest_allowed() {
  std::ranges::make_heap(candidates_, {}, &Candidate::logit);
  for (; !candidates_.empty(); candidates_.pop_back()) {
    std::ranges::pop_heap(candidates_, {}, &Candidate::logit);
    const int token = candidates_.back().token;
    if (state_after(token)) return token;
    logits_[token] = -INFINITY;
  }
  return std::nullopt;
}

std::optional<int> Sampler::draw_from_all(float peak, double total) {
  double point = std::uniform_real_distribution(0.0, total)(random_);
  const auto drawn = std::ranges::find_if(
      candidates_, [&](const Candidate& each) { return (point -= std::exp((each.logit - peak) / temperature_)) < 0; });
  return drawn == candidates_.end() ? std::nullopt : std::optional(drawn->token);
}

int Sampler::draw_from_nucleus(float peak, double total, bool only_allowed) {
  // `total` is that of the tokens not yet ruled out, so the nucleus is at least as large as that of the allowed ones.
  std::vector<int> kept;
  std::vector<double> weights;
  std::ranges::make_heap(candidates_, {}, &Candidate::logit);
  for (double mass = 0; !candidates_.empty() && (kept.empty() || (mass < top_p_ * total && std::ssize(kept) != top_k_));
       candidates_.pop_back()) {
    std::ranges::pop_heap(candidates_, {}, &Candidate::logit);
    const auto [logit, token] = candidates_.back();
    const double weight = std::exp((logit - peak) / temperature_);
    if (only_allowed && !state_after(token)) {
      total -= weight;
      continue;
    }
    kept.push_back(token);
    weights.push_back(weight);
    mass += weight;
  }
  return kept[std::discrete_distribution<int>(weights.begin(), weights.end())(random_)];
}

int Sampler::choose(std::span<const float> logits, std::span<const int> history) {
  logits_.assign(logits.begin(), logits.end());
  adjust(history);
  // The model draws as if there were no grammar, so that a reply which fits is the very one that it would have written.
  std::optional<int> token = draw();
  if (!token) fail("the model's logits are not numbers");
  deadline_ = std::chrono::steady_clock::now() + kLongestChoice;
  while (state_ && !try_take(*token)) {
    state_->be_strict();
    logits_[*token] = -INFINITY;
    token = draw_allowed();
    if (!token) fail<OptionError>("the reply has come to where nothing fits the schema");
  }
  ++counts_[*token];
  return *token;
}

}  // namespace hearth::text
