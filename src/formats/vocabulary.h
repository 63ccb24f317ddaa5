#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hearth::formats {

/// The raw bytes of the first `count` tokens of a Hugging Face folder, from vocab.json, else from tokenizer.json.
std::vector<std::string> read_vocabulary(const std::filesystem::path& folder, int count);

}  // namespace hearth::formats
