#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace hearth::formats {

/// What lists of models say about a language model. A field that is not known is 0 or empty.
struct LanguageSummary {
  std::string family;
  /// The context that it was made for.
  int context_length = 0;
  std::uint64_t parameters = 0;
  /// As in "Q4_K_M" or "BF16".
  std::string quantisation;

  // The rest is only for GGUF files.

  std::filesystem::path projector;
  /// Why Hearth's own engine cannot run it. Empty if it can.
  std::string unsupported;
  bool makes_embeddings = false;
  /// Keys and values, in all layers.
  std::uint64_t cached_values_per_token = 0;
};

/// Reads only headers, and not the tokenizer. For a model that is absent or damaged the summary is empty, so that it
/// does not spoil a list: loading it will say what is wrong.
LanguageSummary summarize_language_model(const std::filesystem::path& path);

}  // namespace hearth::formats
