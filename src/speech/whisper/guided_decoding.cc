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
                                .beam_size = settings.width};
  for (const int token : settings.prefix) guided.settled.push_back({token, static_cast<int>(guided.settled.size()), 1});
  return guided;
}

}  // namespace

GuidedDecoding::GuidedDecoding(const Whisper& whisper, const SearchSettings& settings, Guide guide,
                               std::vector<float> first_logits)
    : special_(whisper.special),
      search_(guided_settings(whisper, settings), std::move(guide)),
      next_slot_(settings.input_length),
      live_{{settings.prefix, std::vector<int>(settings.input_length)}} {
  std::iota(live_[0].slots.begin(), live_[0].slots.end(), 0);
  advance(std::array{std::span(first_logits)});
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
