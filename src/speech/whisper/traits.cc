#include "speech/whisper/traits.h"

#include "speech/languages.h"

namespace hearth::speech {

RecognizerTraits whisper_traits(const SpecialTokens& special, bool times_words) {
  RecognizerTraits traits{.family = "Whisper",
                          .maker = "OpenAI",
                          .url = "https://github.com/openai/whisper",
                          .language_advice = "large-v3 and later do",
                          .detects_language = special.multilingual,
                          .translates = special.multilingual,
                          .takes_prompt = true,
                          .samples = true,
                          .times_words = times_words,
                          .searches_beams = true};
  for (const Language& language : languages().first(special.multilingual ? special.languages : 1))
    traits.languages.push_back(language.code);
  return traits;
}

}  // namespace hearth::speech
