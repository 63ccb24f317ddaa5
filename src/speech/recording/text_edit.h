#pragma once

#include <cstddef>
#include <string_view>

#include "hearth/transcript.h"

namespace hearth::speech {

/// Replaces bytes of a segment's text, and the same bytes of the word in which they start. The end of the text belongs
/// to the last word.
inline void replace_text(Segment& segment, std::size_t at, std::size_t size, std::string_view replacement) {
  segment.text.replace(at, size, replacement);
  for (Word& word : segment.words) {
    if (at < word.text.size() || (at == word.text.size() && &word == &segment.words.back())) {
      word.text.replace(at, size, replacement);
      return;
    }
    at -= word.text.size();
  }
}

}  // namespace hearth::speech
