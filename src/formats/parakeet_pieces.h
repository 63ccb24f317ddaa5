#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hearth::formats {

/// The text of `count` tokens, from the tokenizer.json of a SentencePiece model, as ParakeetCheckpoint::pieces has it.
std::vector<std::string> read_parakeet_pieces(const std::filesystem::path& path, int count, int blank);

}  // namespace hearth::formats
