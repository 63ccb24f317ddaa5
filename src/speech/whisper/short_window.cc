#include "speech/whisper/short_window.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/arithmetic.h"
#include "base/caller.h"
#include "models/whisper.h"
#include "speech/whisper/whisper.h"

namespace hearth::speech {
namespace {

constexpr int kWindowRows = kWindowFrames / SpecialTokens::kFramesPerTimestamp;

}  // namespace

std::vector<graph::Binding> ShortWindow::inputs(std::span<const float> features) const {
  return {{models::kFeatures, features},
          {models::kPositions, positions},
          {models::kLogCounts, log_counts},
          {models::kReplacedRows, replaced_rows},
          {models::kReplacements, replacements}};
}

void ShortWindow::append(const ShortWindow& next) {
  const int first = static_cast<int>(positions.size());
  for (const int row : next.replaced_rows) replaced_rows.push_back(first + row);
  replacements.insert(replacements.end(), next.replacements.begin(), next.replacements.end());
  positions.insert(positions.end(), next.positions.begin(), next.positions.end());
  log_counts.insert(log_counts.end(), next.log_counts.begin(), next.log_counts.end());
  for (int row = 0; next.positions.empty() && row < kWindowRows; ++row) positions.push_back(row);
  log_counts.resize(positions.size());
}

std::size_t PaddingSurvey::bytes_for(int width) { return kWindowRows * (sizeof(Membership) + sizeof(float) * width); }

PaddingSurvey::PaddingSurvey(const std::byte* bytes, int width)
    : memberships_(reinterpret_cast<const Membership*>(bytes), kWindowRows),
      first_layer_(reinterpret_cast<const float*>(bytes + memberships_.size_bytes())),
      width_(width) {}

void survey_padding(const graph::Program& whisper, int mel_bands, std::span<std::byte> bytes, int groups) {
  const graph::Sequence window{nullptr, kWindowFrames};
  const auto runner = whisper.create_runner(models::kWhisperSurvey);
  const std::vector<float> silence(static_cast<std::size_t>(kWindowFrames) * mel_bands);
  const auto layers = runner->run({{&window, 1}, {{models::kFeatures, silence}}, Caller::check});
  const std::vector<Membership> memberships = cluster_rows(layers[1], kWindowRows, groups);
  auto next = std::ranges::copy(std::as_bytes(std::span(memberships)), bytes.begin()).out;
  for (int row = 0; row < kWindowRows; ++row) next = std::ranges::copy(std::as_bytes(layers[0].row(row)), next).out;
}

ShortWindow PaddingSurvey::shorten(int audio_frames, int margin) const {
  const int dense = ceil_div(audio_frames, SpecialTokens::kFramesPerTimestamp) + margin;
  if (dense >= kWindowRows) return {};
  std::map<int, std::vector<int>> groups;
  for (int row = dense; row < kWindowRows; ++row) groups[memberships_[row].group].push_back(row);

  ShortWindow window{std::vector<int>(dense), std::vector<float>(dense)};
  std::iota(window.positions.begin(), window.positions.end(), 0);
  for (const auto& [group, rows] : groups) {
    const int typical = std::ranges::min(rows, {}, [this](int row) { return memberships_[row].distance; });
    window.replaced_rows.push_back(static_cast<int>(window.positions.size()));
    window.positions.push_back(typical);
    window.log_counts.push_back(std::log(static_cast<float>(rows.size())));
    std::copy_n(first_layer_ + typical * width_, width_, std::back_inserter(window.replacements));
  }
  return window;
}

int max_tokens_in(int audio_frames) {
  // Fast speech in a script that takes several tokens to a letter reaches about 15 a second.
  constexpr int kPerSecond = 16;
  constexpr int kSpare = 16;
  return std::min(kMaxNewTokens, kSpare + audio_frames * kPerSecond / kFramesPerSecond);
}

}  // namespace hearth::speech
