#pragma once

#include <span>
#include <vector>

#include "graph/program.h"
#include "speech/whisper/clustering.h"
#include "speech/whisper/special_tokens.h"

namespace hearth::speech {

/// The encoder rows that stand in for a whole window when only its start holds audio.
///
/// Whisper was trained with the padding there, and spends much of its attention on it, most of all on a few rows at
/// places of each model's own. With the padding merely cut off it mishears and loops. So one row stays for each group
/// of rows that end up alike, and counts in attention for its whole group.
struct ShortWindow {
  std::vector<int> positions;
  std::vector<float> log_counts;
  /// The kept padding rows, and the first layer's output for each in an empty window. That layer attends to a row's
  /// neighbours, which a short window has dropped.
  std::vector<int> replaced_rows;
  std::vector<float> replacements;

  /// Mel frames that give this many rows.
  int frames() const { return static_cast<int>(positions.size()) * SpecialTokens::kFramesPerTimestamp; }
  /// The encoder's inputs. Those of an empty ShortWindow are a full window's.
  std::vector<graph::Binding> inputs(std::span<const float> features) const;
  /// Adds the next window of a run. An empty one adds a full window's rows.
  void append(const ShortWindow& next);
};

/// What a model makes of a window with no audio: a view of the bytes that survey_padding() wrote.
class PaddingSurvey {
 public:
  /// Raise this with any change to what the bytes mean.
  static constexpr int kVersion = 1;
  // docs/performance.md has the measurements behind these. Rows are 20 ms.
  static constexpr int kGroups = 64;
  static constexpr int kMargin = 16;

  static std::size_t bytes_for(int width);
  PaddingSurvey(const std::byte* bytes, int width);

  /// Empty if the audio leaves no padding to thin. `margin` rows after the audio are all kept.
  ShortWindow shorten(int audio_frames, int margin = kMargin) const;

 private:
  std::span<const Membership> memberships_;
  const float* first_layer_;
  int width_;
};

/// Encodes an empty window, and writes a PaddingSurvey of it to `bytes`.
void survey_padding(const graph::Program& whisper, int mel_bands, std::span<std::byte> bytes,
                    int groups = PaddingSurvey::kGroups);

/// More tokens than this in so much audio are taken for a loop.
int max_tokens_in(int audio_frames);

}  // namespace hearth::speech
