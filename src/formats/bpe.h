#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The steps that all byte-pair tokenizers share.

namespace hearth::formats {

constexpr std::string_view kGpt2Pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

/// An OptionError if it is not.
void require_utf8(std::string_view text);

/// Cuts text into the pieces that no token crosses.
class Splitter {
 public:
  explicit Splitter(std::string_view pattern);

  /// Appends each match, and each stretch between them. `text` is valid UTF-8.
  void split(std::string_view text, std::vector<std::string_view>& pieces) const;

 private:
  std::shared_ptr<void> pattern_;
};

struct Merge {
  float rank = 0;
  int token = 0;
};

/// Keeps joining the two neighbours of the lowest rank, the leftmost on a tie.
void merge_tokens(std::vector<int>& tokens, const std::function<std::optional<Merge>(int left, int right)>& find_merge);

/// The bytes that GPT-2's spelling stands for. Nothing if it is not such a spelling.
std::optional<std::string> bytes_of_spelling(std::string_view spelling);

}  // namespace hearth::formats
