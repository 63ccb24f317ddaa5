#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hearth::formats {

/// GPT-2's byte-level BPE, in which a token's id is also its merge rank.
class Tokenizer {
 public:
  /// `tokens[id]` holds the raw bytes of each ordinary token.
  explicit Tokenizer(std::vector<std::string> tokens);

  /// Text that looks like a special token stays text. Invalid UTF-8 is an OptionError.
  std::vector<int> encode(std::string_view text) const;
  /// May be part of a character. Empty for a special token.
  std::string_view bytes(int id) const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

}  // namespace hearth::formats
