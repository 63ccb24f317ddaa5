#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/bpe.h"

namespace hearth::formats {

/// How SentencePiece spells a space.
constexpr const char* kSpaceMark = "\u2581";

/// A language model's tokenizer, as either of its file formats describes it.
struct TokenizerSpec {
  /// Found in the text before anything else is done to it.
  struct Added {
    std::string text;
    int token = 0;
    /// A control token, which is no part of a reply's text.
    bool special = false;
    bool strips_left = false;
    bool strips_right = false;
  };
  enum class Prefix { never, at_start, after_added_too };

  /// By id, as the file spells them. Empty for one that is only added.
  std::vector<std::string> spellings;
  /// Best first. Without them, any two tokens that spell a third are merged, in the order of `scores`.
  std::vector<std::pair<std::string, std::string>> merges;
  std::vector<float> scores;
  std::vector<Added> added;

  /// GPT-2's spelling of bytes, or else SentencePiece's of characters, with "<0x41>" for a byte.
  bool byte_level = true;
  /// Text is brought to Unicode's NFC before it is split.
  bool normalizes_nfc = false;
  /// Applied one after another.
  std::vector<std::string> patterns;
  /// A piece that is a token is taken without merging.
  bool ignore_merges = false;
  /// Where a space is put in front, and whether also before a space.
  Prefix prefix = Prefix::never;
  bool doubles_space = true;
  std::optional<int> unknown;
  /// What a plain prompt starts with.
  std::vector<int> start_tokens;
};

class TextTokenizer {
 public:
  explicit TextTokenizer(TokenizerSpec spec);
  TextTokenizer(TextTokenizer&&) = default;

  /// Text that spells an added token becomes that token. Invalid UTF-8 is an OptionError.
  std::vector<int> encode(std::string_view text) const;
  /// Text that encode() reads as plain text, also where it spells a special token.
  std::string escaped(std::string_view text) const;
  const std::vector<int>& start_tokens() const { return spec_.start_tokens; }

  /// May be part of a character. Empty for a special token.
  std::string_view bytes(int token) const;
  /// Also of a special token.
  std::string_view name(int token) const;
  std::optional<int> find_added(const std::string& text) const;

 private:
  std::string bytes_of(const std::string& spelling) const;
  const TokenizerSpec::Added* added_at(std::string_view text) const;
  void encode_plain(std::string_view text, bool at_start, std::vector<int>& output) const;
  std::vector<int> encode_piece(std::string_view piece) const;
  std::optional<Merge> find_merge(int left, int right) const;

  TokenizerSpec spec_;
  std::vector<std::string> bytes_;
  std::vector<bool> special_;
  std::unordered_map<std::string, int> tokens_;
  std::array<std::optional<int>, 256> byte_tokens_;
  std::unordered_map<std::uint64_t, Merge> merges_;
  std::unordered_map<std::string_view, const TokenizerSpec::Added*> added_;
  /// By their first byte.
  std::array<std::set<std::size_t, std::greater<>>, 256> added_lengths_;
  std::vector<Splitter> splitters_;
};

}  // namespace hearth::formats
