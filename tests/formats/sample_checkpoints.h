#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <functional>
#include <numeric>
#include <string>

#include "formats/whisper_checkpoint.h"
#include "formats/whisper_layout.h"
#include "support/files.h"

namespace hearth::testing {

/// The narrowest model that is valid.
inline formats::WhisperConfig sample_config() {
  return {.mel_bands = 80,
          .width = 64,
          .vocabulary_size = 51865,
          .encoder = {.layers = 1, .heads = 1, .feed_forward_width = 256, .positions = 1500},
          .decoder = {.layers = 4, .heads = 1, .feed_forward_width = 256, .positions = 448}};
}

inline std::size_t value_count(const std::vector<std::int64_t>& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

template <typename Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

inline std::vector<std::pair<int, int>> heads_of(const std::vector<formats::AlignmentHead>& heads) {
  std::vector<std::pair<int, int>> pairs;
  pairs.reserve(heads.size());
  for (const auto& [layer, head] : heads) pairs.emplace_back(layer, head);
  return pairs;
}

/// Expects opening `model` to fail with a message that starts with `culprit` and holds `cause`.
inline void expect_refused(const std::filesystem::path& model, const std::filesystem::path& culprit,
                           const std::string& cause) {
  EXPECT_THAT([&] { formats::open_whisper_checkpoint(model); },
              ::testing::ThrowsMessage<Error>(
                  ::testing::AllOf(::testing::StartsWith(culprit.string() + ": "), ::testing::HasSubstr(cause))));
}

/// Whether `model` opens. Within a property, asserts that it can then be read to its end, or else is named in an Error.
inline bool opens_soundly(const std::filesystem::path& model) {
  try {
    const formats::WhisperCheckpoint checkpoint = formats::open_whisper_checkpoint(model);
    for (const auto& [name, tensor] : checkpoint.tensors) {
      RC_ASSERT(tensor.bytes.size() == storage_size(tensor.type, value_count(tensor.shape)));
      RC_ASSERT(std::to_address(tensor.bytes.end()) <= std::to_address(tensor.file->bytes().end()));
    }
    return true;
  } catch (const Error& error) {
    RC_ASSERT(std::string_view(error.what()).starts_with(model.string()));
    return false;
  }
}

/// Within a property, a number below `limit`, drawn from the whole range even in the first runs.
inline std::size_t any_below(std::size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

}  // namespace hearth::testing
