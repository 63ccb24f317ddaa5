#include "speech/whisper/prompt_echo.h"

#include <algorithm>

#include "speech/text_difference.h"

namespace hearth::speech {
namespace {

std::vector<std::u32string> folded_words(std::string_view text) {
  std::vector<std::u32string> words;
  for (const commands::Symbol& symbol : commands::fold(text)) {
    if (symbol.starts_word) words.emplace_back();
    words.back() += symbol.code;
  }
  return words;
}

}  // namespace

bool echoes_prompt(std::string_view text, std::string_view prompt) {
  const std::vector<std::u32string> words = folded_words(text);
  const std::vector<std::u32string> given = folded_words(prompt);
  const auto echoed =
      std::ranges::count_if(words, [&](const auto& word) { return std::ranges::count(given, word) > 0; });
  return echoed > 0 && 4 * echoed >= 3 * std::ssize(words);
}

bool sound_alike(std::string_view first, std::string_view second) {
  const std::vector<commands::Symbol> a = commands::fold(first);
  const std::vector<commands::Symbol> b = commands::fold(second);
  return 2 * text_difference(a, b, {}).edits <= std::max(std::ssize(a), std::ssize(b));
}

}  // namespace hearth::speech
