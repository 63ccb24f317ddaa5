#include "speech/recording/heard_names.h"

#include <algorithm>

#include "commands/folding.h"
#include "speech/code_points.h"
#include "speech/recording/text_edit.h"
#include "speech/recording/written_style.h"

namespace hearth::speech {
namespace {

/// Shorter names are too often two people's, as Anna and Anne are.
constexpr std::size_t kMinNameLetters = 5;
constexpr std::size_t kMaxNameLetters = 40;

/// The same for spellings that differ in doubled letters, in inner vowels, or in letters for one sound. The last vowel
/// counts, since it tells Maria from Mario.
std::u32string sound_of(std::string_view name) {
  constexpr std::u32string_view kLetters = U"cqzy";
  constexpr std::u32string_view kSounds = U"kksi";
  const std::u32string letters = commands::codes_of(commands::fold(name));
  std::u32string sound;
  for (std::size_t index = 0; index < letters.size(); ++index) {
    char32_t letter = letters[index];
    if (letter == 'h' && index > 0) {
      if (sound.back() == 'p') sound.back() = 'f';
      continue;
    }
    if (const std::size_t found = kLetters.find(letter); found != kLetters.npos) letter = kSounds[found];
    if (index + 1 < letters.size() && std::u32string_view(U"aeiou").find(letter) != kLetters.npos) letter = '*';
    if (sound.empty() || sound.back() != letter) sound += letter;
  }
  return sound;
}

}  // namespace

void HeardNames::respell(Segment& segment, const Check& check) {
  for (std::size_t at = 0; (at = segment.text.find_first_not_of(' ', at)) != std::string::npos;
       at = segment.text.find(' ', at)) {
    const std::string token = segment.text.substr(at, segment.text.find(' ', at) - at);
    // The stop after "Mr" or "Dr" ends no sentence.
    constexpr std::size_t kLongestTitle = 4;
    const std::u32string points = to_code_points(token);
    const bool is_title =
        token.size() <= kLongestTitle && token.ends_with('.') && !points.empty() && is_upper_point(points[0]);
    const bool starts_sentence = std::exchange(is_at_sentence_start_, ends_sentence(token) && !is_title);
    const std::u32string letters(points.begin(), std::ranges::find_if_not(points, is_letter_point));
    if (letters.size() < kMinNameLetters || letters.size() > kMaxNameLetters || !is_upper_point(letters[0])) continue;

    const std::string word = to_utf8(letters);
    if (!spellings_.contains(word)) {
      const auto earlier = names_.find(sound_of(word));
      // At the start of a sentence any word has a capital, so there a name is mended but never learnt.
      if (earlier == names_.end() && starts_sentence) continue;
      spellings_[word] = earlier != names_.end() && check(segment, earlier->second) ? earlier->second : word;
      names_.emplace(sound_of(word), word);
    }
    replace_text(segment, at, word.size(), spellings_[word]);
  }
}

}  // namespace hearth::speech
