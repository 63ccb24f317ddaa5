#include "formats/alignment_heads.h"

namespace hearth::formats {
namespace {

struct OfficialModel {
  int vocabulary_size;
  int width;
  int encoder_layers;
  int decoder_layers;
  std::vector<AlignmentHead> heads;
  /// Chosen one by one, each for the least error against a forced aligner's times together with those before it.
  std::vector<CharacterHead> for_characters;
};

// Where two models share a shape, the commoner has the row: large-v2 rather than large-v1, and turbo rather than
// large-v3 distilled to four decoder layers.
std::vector<OfficialModel> official_models() {
  // clang-format off
  return {
      // tiny.en, tiny
      {51864, 384, 4, 4, {{1, 0}, {2, 0}, {2, 5}, {3, 0}, {3, 1}, {3, 2}, {3, 3}, {3, 4}}},
      {51865, 384, 4, 4, {{2, 2}, {3, 0}, {3, 2}, {3, 3}, {3, 4}, {3, 5}}, {{0, 4, 0}, {2, 0, 0}, {3, 1, 4}}},
      // base.en, base
      {51864, 512, 6, 6, {{3, 3}, {4, 7}, {5, 1}, {5, 5}, {5, 7}}},
      {51865, 512, 6, 6, {{3, 1}, {4, 2}, {4, 3}, {4, 7}, {5, 1}, {5, 2}, {5, 4}, {5, 6}},
       {{0, 5, -1}, {2, 2, 0}, {4, 2, 0}, {4, 3, 4}}},
      // small.en, small
      {51864, 768, 12, 12, {{6, 6}, {7, 0}, {7, 3}, {7, 8}, {8, 2}, {8, 5}, {8, 7}, {9, 0}, {9, 4}, {9, 8}, {9, 10},
                            {10, 0}, {10, 1}, {10, 2}, {10, 3}, {10, 6}, {10, 11}, {11, 2}, {11, 4}}},
      {51865, 768, 12, 12, {{5, 3}, {5, 9}, {8, 0}, {8, 4}, {8, 7}, {8, 8}, {9, 0}, {9, 7}, {9, 9}, {10, 5}},
       {{1, 10, 0}, {3, 10, 0}, {4, 0, -1}, {5, 3, 0}}},
      // medium.en, medium
      {51864, 1024, 24, 24, {{11, 4}, {14, 1}, {14, 12}, {14, 14}, {15, 4}, {16, 0}, {16, 4}, {16, 9}, {17, 12},
                             {17, 14}, {18, 7}, {18, 10}, {18, 15}, {20, 0}, {20, 3}, {20, 9}, {20, 14}, {21, 12}}},
      {51865, 1024, 24, 24, {{13, 15}, {15, 4}, {15, 15}, {16, 1}, {20, 0}, {23, 4}}},
      // large-v2, large-v3, large-v3-turbo
      {51865, 1280, 32, 32, {{10, 12}, {13, 17}, {16, 11}, {16, 12}, {16, 13}, {17, 15}, {17, 16}, {18, 4}, {18, 11},
                             {18, 19}, {19, 11}, {21, 2}, {21, 3}, {22, 3}, {22, 9}, {22, 12}, {23, 5}, {23, 7},
                             {23, 13}, {25, 5}, {26, 1}, {26, 12}, {27, 15}}},
      {51866, 1280, 32, 32, {{7, 0}, {10, 17}, {12, 18}, {13, 12}, {16, 1}, {17, 14}, {19, 11}, {21, 4}, {24, 1},
                             {25, 6}}},
      {51866, 1280, 32, 4, {{2, 4}, {2, 11}, {3, 3}, {3, 6}, {3, 11}, {3, 14}}},
  };
  // clang-format on
}

/// One without heads if OpenAI has no model of this shape.
OfficialModel official_model_like(const WhisperConfig& config) {
  for (const OfficialModel& model : official_models()) {
    if (model.vocabulary_size == config.vocabulary_size && model.width == config.width &&
        model.encoder_layers == config.encoder.layers && model.decoder_layers == config.decoder.layers) {
      return model;
    }
  }
  return {};
}

}  // namespace

std::vector<AlignmentHead> alignment_heads_by_shape(const WhisperConfig& config) {
  const std::vector<AlignmentHead> heads = official_model_like(config).heads;
  return heads.empty() ? upper_half_heads(config.decoder) : heads;
}

std::vector<CharacterHead> character_heads(const WhisperConfig& config) {
  // An alignment head looks ahead to the sound after the one that it predicts: by 3 rows in small, and 4 in base.
  constexpr int kUsualLag = 4;
  std::vector<CharacterHead> heads = official_model_like(config).for_characters;
  if (!heads.empty()) return heads;
  for (const auto [layer, head] : config.alignment_heads) heads.push_back({layer, head, kUsualLag});
  return heads;
}

std::vector<AlignmentHead> upper_half_heads(const WhisperStack& decoder) {
  std::vector<AlignmentHead> heads;
  for (int layer = decoder.layers / 2; layer < decoder.layers; ++layer) {
    for (int head = 0; head < decoder.heads; ++head) heads.push_back({layer, head});
  }
  return heads;
}

}  // namespace hearth::formats
