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
                 std::shared_ptr<const Grammar> grammar)
    : conventions_(conventions),
      options_(options),
      temperature_(options.temperature.value_or(conventions.sampling.temperature.value_or(0.7F))),
      top_p_(options.top_p.value_or(conventions.sampling.top_p.value_or(0.9F))),
      top_k_(options.top_k.value_or(conventions.sampling.top_k.value_or(0))),
      random_(options.seed ? *options.seed : std::random_device()()),
      grammar_(std::move(grammar)) {
  if (grammar_) state_.emplace(*grammar_);
}

bool Sampler::is_end(int token) const { return std::ranges::count(conventions_.end_tokens, token) > 0; }

bool Sampler::needs_all_logits() const {
  return temperature_ > 0 || state_ || options_.logprobs || !options_.logit_bias.empty() ||
         options_.repeat_penalty != 1 || options_.presence_penalty != 0 || options_.frequency_penalty != 0;
}

bool Sampler::is_allowed(int token) const {
  return !state_ || (is_end(token) ? state_->is_complete() : state_->allows(conventions_.tokenizer->bytes(token)));
}

void Sampler::adjust(std::span<const int> history) {
  if (options_.repeat_penalty != 1) {
    const auto recent = history.last(std::min(history.size(), kRepeatWindow));
    for (const int token : std::set(recent.begin(), recent.end())) {
      logits_[token] *= logits_[token] > 0 ? 1 / options_.repeat_penalty : options_.repeat_penalty;
    }
  }
  for (const auto [token, count] : counts_)
    logits_[token] -= options_.presence_penalty + options_.frequency_penalty * count;
  for (const auto [token, bias] : options_.logit_bias) logits_[token] += bias;
}

// A grammar is asked only about tokens that could matter, the likeliest first.
std::optional<int> Sampler::draw() {
  int best = 0;
  for (int misses = 0;; ++misses) {
    constexpr int kMissesBeforeAskingAll = 4;
    for (int token = 0; misses == kMissesBeforeAskingAll && token < std::ssize(logits_); ++token) {
      if (!is_allowed(token)) logits_[token] = -INFINITY;
    }
    const float peak = largest(logits_);
    if (!std::isfinite(peak)) return std::nullopt;
    best = static_cast<int>(std::ranges::find(logits_, peak) - logits_.begin());
    if (is_allowed(best)) break;
    logits_[best] = -INFINITY;
  }
  if (temperature_ == 0) return best;

  const float peak = logits_[best];
  const float floor = peak + temperature_ * std::max(-kNegligible, std::log(options_.min_p));
  candidates_.clear();
  double total = 0;
  for (int token = 0; token < std::ssize(logits_); ++token) {
    if (logits_[token] < floor) continue;
    candidates_.push_back({logits_[token], token});
    total += std::exp((logits_[token] - peak) / temperature_);
  }

  return top_p_ < 1 || top_k_ > 0 ? draw_from_nucleus(peak, total) : draw_from_all(peak, total).value_or(best);
}

std::optional<int> Sampler::draw_from_all(float peak, double total) {
  // A draw that the grammar refuses is struck out, which leaves the odds among the others as they were.
  for (std::size_t tries = 0; tries < candidates_.size(); ++tries) {
    double point = std::uniform_real_distribution(0.0, std::max(total, 1.0))(random_);
    const auto weight_of = [&](const Candidate& each) { return std::exp((each.logit - peak) / temperature_); };
    const auto drawn =
        std::ranges::find_if(candidates_, [&](const Candidate& each) { return (point -= weight_of(each)) < 0; });
    if (drawn == candidates_.end()) break;
    if (is_allowed(drawn->token)) return drawn->token;
    total -= weight_of(*drawn);
    drawn->logit = -INFINITY;
  }
  return std::nullopt;
}

int Sampler::draw_from_nucleus(float peak, double total) {
  // `total` is that of the tokens not yet ruled out, so the nucleus is at least as large as that of the allowed ones.
  std::vector<int> kept;
  std::vector<double> weights;
  std::ranges::make_heap(candidates_, {}, &Candidate::logit);
  for (double mass = 0; !candidates_.empty() && (kept.empty() || (mass < top_p_ * total && std::ssize(kept) != top_k_));
       candidates_.pop_back()) {
    std::ranges::pop_heap(candidates_, {}, &Candidate::logit);
    const auto [logit, token] = candidates_.back();
    const double weight = std::exp((logit - peak) / temperature_);
    if (!is_allowed(token)) {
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
  const std::optional<int> token = draw();
  if (!token && state_) fail<OptionError>("the model has no token with which to go on within the schema");
  if (!token) fail("the model's logits are not numbers");
  if (state_ && !is_end(*token)) state_->advance(conventions_.tokenizer->bytes(*token));
  ++counts_[*token];
  return *token;
}

}  // namespace hearth::text
