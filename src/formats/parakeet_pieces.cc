#include "formats/parakeet_pieces.h"

#include <optional>

#include "base/fail.h"
#include "base/text.h"
#include "formats/json_file.h"

namespace hearth::formats {
namespace {

/// Each id's piece as the file spells it: empty for a special token, and nothing for an id that the file lacks.
std::vector<std::optional<std::string>> spelt_pieces(const std::filesystem::path& path, const nlohmann::json& tokenizer,
                                                     int count) {
  std::vector<std::optional<std::string>> pieces(count);
  const auto piece = [&](int id) -> std::optional<std::string>& {
    if (id < 0 || id >= count) {
      fail("{}: not this model's vocabulary: it has id {}, and the model has {} tokens", path.string(), id, count);
    }
    return pieces[id];
  };

  // A Unigram model lists [piece, score] in the order of the ids. BPE maps each piece to its id.
  const nlohmann::json& vocabulary = member(member(tokenizer, "model"), "vocab");
  if (vocabulary.is_array()) {
    for (int id = 0; id < std::ssize(vocabulary); ++id) piece(id) = vocabulary[id].at(0).get<std::string>();
  } else {
    for (const auto& [text, id] : vocabulary.items()) {
      if (std::exchange(piece(to_int(id)), text)) fail("{}: two tokens have id {}", path.string(), to_int(id));
    }
  }
  for (const nlohmann::json& added : member(tokenizer, "added_tokens")) {
    const int id = to_int(added.at("id"));
    // A tokenizer may add a padding token that the model cannot emit.
    if (id < count) piece(id) = value_or(added, "special", false) ? "" : added.at("content").get<std::string>();
  }
  return pieces;
}

/// v3 shares a vocabulary with models that take prompts, and does not mark their tokens, such as <|en|>, as special.
bool is_prompt_token(std::string_view piece) { return piece.starts_with("<|") && piece.ends_with("|>"); }

bool is_byte_fallback(std::string_view piece) {
  return piece.size() == 6 && piece.starts_with("<0x") && piece.ends_with('>');
}

}  // namespace

std::vector<std::string> read_parakeet_pieces(const std::filesystem::path& path, int count, int blank) try {
  const nlohmann::json tokenizer = read_json_object(path);
  if (member(member(tokenizer, "decoder"), "type") == "ByteLevel") {
    fail("{}: not this model's vocabulary: it is byte-level BPE, not SentencePiece", path.string());
  }
  const std::vector<std::optional<std::string>> spelt = spelt_pieces(path, tokenizer, count);
  std::vector<std::string> pieces(count);
  for (int id = 0; id < count; ++id) {
    if (id == blank) continue;
    if (!spelt[id]) fail("{}: not this model's vocabulary: no token has id {}", path.string(), id);
    if (is_byte_fallback(*spelt[id])) {
      fail("{}: token {} is the byte {}; Hearth's Parakeet has no byte fallback", path.string(), id, *spelt[id]);
    }
    if (!is_prompt_token(*spelt[id])) pieces[id] = replaced(*spelt[id], "\u2581", " ");
  }
  return pieces;
} catch (const nlohmann::json::exception& error) {
  fail_invalid_json(path, error);
}

}  // namespace hearth::formats
