#include "speech/parakeet/timed_words.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "speech/code_points.h"

namespace hearth::speech {
namespace {

/// False for punctuation and for special tokens. A lone space, which comes before a digit, is where its word starts.
bool is_spoken_piece(const std::string& piece) {
  return piece == " " || !std::ranges::all_of(to_code_points(trim(piece)), is_punctuation_point);
}

/// Fills in the text and the tokens.
std::vector<TimedWord> group_into_words(std::span<const TimedToken> tokens, std::span<const std::string> pieces) {
  std::vector<TimedWord> words;
  std::string text;
  std::size_t first = 0;
  for (std::size_t end = 1; end <= tokens.size(); ++end) {
    text += trim(pieces[tokens[end - 1].id]);
    if (text.empty() || (end < tokens.size() && !pieces[tokens[end].id].starts_with(' '))) continue;
    words.push_back({.text = ' ' + std::exchange(text, {}), .tokens = tokens.subspan(first, end - first)});
    first = end;
  }
  if (!words.empty()) words.back().tokens = {words.back().tokens.begin(), tokens.end()};
  return words;
}

/// A word of punctuation alone has no length. It sits at `previous_end`.
void measure_word(TimedWord& word, std::span<const std::string> pieces, int previous_end) {
  std::vector<TimedToken> counted;
  std::ranges::copy_if(word.tokens, std::back_inserter(counted),
                       [&](const TimedToken& token) { return is_spoken_piece(pieces[token.id]); });
  if (counted.empty()) {
    word.start = word.end = previous_end;
    counted.assign(word.tokens.begin(), word.tokens.end());
  } else {
    word.start = counted.front().frame;
    word.end = std::max(counted.back().frame + counted.back().frames, word.start + 1);
  }
  for (const TimedToken& token : counted) word.probability += std::exp(token.logprob);
  word.probability /= static_cast<float>(counted.size());
}

}  // namespace

std::vector<TimedWord> timed_words(std::span<const TimedToken> tokens, std::span<const std::string> pieces) {
  std::vector<TimedWord> words = group_into_words(tokens, pieces);
  for (std::size_t index = 0; index < words.size(); ++index) {
    measure_word(words[index], pieces, index > 0 ? words[index - 1].end : tokens.front().frame);
  }
  // A word that was stretched to one frame gives that frame back if the next word starts there.
  for (auto index = std::ssize(words) - 2; index >= 0; --index) {
    words[index].end = std::min(words[index].end, words[index + 1].start);
    words[index].start = std::min(words[index].start, words[index].end);
  }
  return words;
}

}  // namespace hearth::speech
