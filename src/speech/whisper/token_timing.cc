#include "speech/whisper/token_timing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/input_names.h"
#include "speech/distribution.h"
#include "speech/whisper/alignment.h"

namespace hearth::speech {
namespace {

/// Bounds the memory for logits and scores, which take up to 1 MB a row.
constexpr int kRowsPerRun = 24;

}  // namespace

TokenTiming time_tokens(const Whisper& whisper, graph::Runner& aligner, graph::Context& context,
                        std::span<const int> start_sequence, std::span<const int> text, int frames,
                        const std::function<void()>& checkpoint) {
  std::vector<int> tokens(start_sequence.begin(), start_sequence.end());
  tokens.push_back(whisper.special.no_timestamps);
  tokens.insert(tokens.end(), text.begin(), text.end());
  tokens.push_back(whisper.special.end_of_text);
  const int rows = static_cast<int>(tokens.size());
  // A row belongs to the token that it predicts.
  const int first_text_row = static_cast<int>(start_sequence.size());
  std::vector<int> indices(rows);
  std::iota(indices.begin(), indices.end(), 0);

  TokenTiming timing{.is_reference = true};
  AlignmentScores scores{static_cast<int>(whisper.config.alignment_heads.size()), rows,
                         frames / SpecialTokens::kFramesPerTimestamp};
  for (int first = 0; first < rows; first += kRowsPerRun) {
    checkpoint();
    const int count = std::min(kRowsPerRun, rows - first);
    const graph::Sequence sequence{&context, count, std::span(indices).first(first + count)};
    const auto outputs = aligner.run({{&sequence, 1},
                                      {{models::kTokens, std::span(tokens).subspan(first, count)},
                                       {models::kSelectedRows, std::span(indices).first(count)}}});
    for (int row = first; row < first + count; ++row) {
      for (int head = 0; head < scores.heads; ++head) {
        std::copy_n(outputs[1 + head].row(row - first).begin(), scores.columns, scores.row(head, row).begin());
      }
      if (row < first_text_row || row >= first_text_row + std::ssize(text)) continue;
      const auto logits = outputs[0].row(row - first).first(whisper.special.end_of_text);
      timing.probabilities.push_back(std::exp(logits[tokens[row + 1]] - Distribution(logits).log_total()));
    }
  }
  for (const int column : align_rows(std::move(scores), first_text_row, static_cast<int>(text.size()) + 1)) {
    timing.boundaries.push_back(seconds_of(column * SpecialTokens::kFramesPerTimestamp));
  }
  return timing;
}

}  // namespace hearth::speech
