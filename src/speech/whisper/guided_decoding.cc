#include "speech/whisper/guided_decoding.h"

#include <algorithm>
#include <numeric>

namespace hearth::speech {
namespace {

GuidedSearch::Settings guided_settings(const Whisper& whisper, const SearchSettings& settings) {
  GuidedSearch::Settings guided{.text_of = [&whisper](int token) { return whisper.tokenizer.bytes(token); },
                                .frames = std::max(settings.max_tokens, static_cast<int>(settings.prefix.size()) + 1),
                                .end_of_text = settings.end_of_text,
                                .first_final_token = settings.first_final_token,
                                .beam_size = settings.width,
                                .name_weight = 0.9F,
                                .naming_width = 6};
  for (const int token : settings.prefix) guided.settled.push_back({token, static_cast<int>(guided.settled.size()), 1});
  return guided;
}

}  // namespace

GuidedDecoding::GuidedDecoding(const Whisper& whisper, const SearchSettings& settings, Guide guide,
                               std::vector<float> first_logits)
    : special_(whisper.special),
      search_(guided_settings(whisper, settings), std::move(guide)),
      input_{settings.prefix, std::vector<int>(settings.input_length)},
      first_logits_(std::move(first_logits)) {
  std::iota(input_.slots.begin(), input_.slots.end(), 0);
  start_pass();
}

/// A pass needs none of the last one's slots.
void GuidedDecoding::start_pass() {
  next_slot_ = static_cast<int>(input_.slots.size());
  live_ = {input_};
  advance(std::array{std::span(first_logits_)});
}

/// Which of many neighbouring timestamps comes says nothing of the words, so the best one gets the weight of all.
void GuidedDecoding::pool_timestamps(std::span<float> logits) const {
  const std::span<float> times = logits.subspan(special_.first_timestamp);
  const float total = Distribution(times).log_total();
  const auto best = std::ranges::max_element(times);
  std::ranges::fill(times, -std::numeric_limits<float>::infinity());
  *best = total;
}

void GuidedDecoding::advance(std::span<const std::span<float>> logits) {
  static constexpr std::array<GuidedSearch::Duration, 1> kOneFrame = {{{1}}};
  std::vector<GuidedSearch::Scores> scores;
  for (const std::span<float> row : logits) {
    pool_timestamps(row);
    scores.push_back({row, kOneFrame});
  }
  const std::vector<int> fed(search_.due().begin(), search_.due().end());
  search_.advance(scores);
  if (!search_.done() && search_.due()[0] == 0) return start_pass();

  std::vector<Hypothesis> next;
  for (const int index : search_.due()) {
    const auto [parent, token] = search_.prefix(index);
    Hypothesis& hypothesis = next.emplace_back(live_[std::ranges::find(fed, parent) - fed.begin()]);
    hypothesis.tokens.push_back(token);
    hypothesis.slots.push_back(next_slot_++);
  }
  live_ = std::move(next);
}

}  // namespace hearth::speech
