#include "speech/whisper/traits.h"

#include "speech/languages.h"
#include "speech/whisper/special_tokens.h"

namespace hearth::speech {

RecognizerTraits whisper_traits(const formats::WhisperConfig& config, bool times_words) {
  const SpecialTokens special(config.vocabulary_size);
  const bool multilingual = special.multilingual && !config.is_english_distillation;
  RecognizerTraits traits{.family = "Whisper",
                          .maker = "OpenAI",
                          .url = "https://github.com/openai/whisper",
                          .language_advice = "large-v3 and later do",
                          .detects_language = multilingual,
                          .translates = multilingual,
                          .takes_prompt = true,
                          .samples = true,
                          .times_words = times_words,
                          .searches_beams = true};
  for (const Language& language : languages().first(multilingual ? special.languages : 1))
    traits.languages.push_back(language.code);
  const int own = find_language(config.language).value_or(config.language_token - special.first_language);
  if (own >= 0 && own < std::ssize(traits.languages)) traits.own_language = traits.languages[own];
  return traits;
}

}  // namespace hearth::speech
