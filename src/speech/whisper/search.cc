#include "speech/whisper/search.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/fail.h"

namespace hearth::speech {

Search::Search(const SearchSettings& settings)
    : settings_(settings), random_(settings.seed), next_slot_(settings.input_length), live_(1) {
  live_[0].tokens = settings.prefix;
  live_[0].slots.resize(settings.input_length);
  std::iota(live_[0].slots.begin(), live_[0].slots.end(), 0);
}

std::vector<Search::Extension> Search::best_extensions(std::span<Distribution> next) const {
  // One more than the beams, as one of them may be the end of text. A single beam then is greedy search.
  std::vector<Extension> extensions;
  for (std::size_t beam = 0; beam < live_.size(); ++beam) {
    for (const auto& choice : next[beam].top(settings_.width + 1)) {
      extensions.push_back({beam, choice, live_[beam].logprob + choice.logprob});
    }
  }
  std::ranges::stable_sort(extensions, std::greater(), &Extension::logprob);
  return extensions;
}

std::vector<Search::Extension> Search::sampled_extensions(std::span<Distribution> next) {
  const int draws = live_[0].tokens == settings_.prefix ? settings_.width : 1;
  std::vector<Extension> extensions;
  for (std::size_t sample = 0; sample < live_.size(); ++sample) {
    for (int draw = 0; draw < draws; ++draw) {
      const auto choice = next[sample].sample(settings_.temperature, random_);
      extensions.push_back({sample, choice, live_[sample].logprob + choice.logprob});
    }
  }
  return extensions;
}

void Search::advance(std::span<Distribution> next) {
  for (Distribution& distribution : next) {
    if (distribution.top(1).empty()) fail("the model's output is not a number: its weights are damaged");
  }
  const auto is_full = [this](const std::vector<Hypothesis>& list) { return std::ssize(list) >= settings_.width; };
  std::vector<Hypothesis> extended;
  for (const auto& [parent, choice, logprob] :
       settings_.temperature > 0 ? sampled_extensions(next) : best_extensions(next)) {
    if (is_full(extended) || is_full(finished_)) break;
    Hypothesis hypothesis = live_[parent];
    hypothesis.logprob = logprob;
    hypothesis.ended = choice.token == settings_.end_of_text || choice.token >= settings_.first_final_token;
    if (choice.token != settings_.end_of_text) {
      hypothesis.tokens.push_back(choice.token);
      hypothesis.logprobs.push_back(choice.logprob);
      hypothesis.slots.push_back(next_slot_++);
    }
    (hypothesis.ended ? finished_ : extended).push_back(std::move(hypothesis));
  }

  live_ = std::move(extended);
  if (live_.empty() || (!is_full(finished_) && std::ssize(live_[0].tokens) < settings_.max_tokens)) return;
  for (Hypothesis& hypothesis : live_) {
    if (!is_full(finished_)) finished_.push_back(std::move(hypothesis));
  }
  live_.clear();
}

const Hypothesis& Search::best() const {
  return *std::ranges::max_element(finished_, {}, [](const Hypothesis& hypothesis) {
    return hypothesis.tokens.empty() ? std::numeric_limits<float>::lowest()
                                     : hypothesis.logprob / static_cast<float>(hypothesis.tokens.size());
  });
}

}  // namespace hearth::speech
