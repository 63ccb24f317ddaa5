#include "speech/option_check.h"

#include <algorithm>
#include <cmath>

#include "base/check_range.h"
#include "base/text.h"
#include "media/pcm_decoder.h"
#include "speech/languages.h"
#include "speech/steering.h"

namespace hearth::speech {
namespace {

/// Over 30 years, and far inside what a count of samples holds.
constexpr double kMaxSeconds = 1e9;
constexpr std::size_t kMaxPromptBytes = 65536;

bool knows_only_english(const RecognizerTraits& traits) {
  return traits.languages.size() == 1 && traits.languages[0] == "en";
}

std::string_view known_code(const std::string& language, const RecognizerTraits& traits) {
  const std::string_view code = languages()[find_language(language).value_or(0)].code;
  if (std::ranges::count(traits.languages, code) > 0) return code;
  if (knows_only_english(traits)) fail<OptionError>("this model knows only English, not '{}'", language);
  if (!traits.language_advice.empty())
    fail<OptionError>("this model does not know '{}': {}", language, traits.language_advice);
  fail<OptionError>("this model does not know '{}', only {}", language, joined(traits.languages, ", "));
}

void check_ranges(const TranscribeOptions& options) {
  check_range("the beam size", options.beam_size, 1, kMaxBeams);
  check_range("the channel", options.channel, 0, media::kMaxPcmChannels);
  check_range("best of", options.best_of, 1, kMaxBeams);
  check_range("the temperature", options.temperature, 0, 1);
  // Smaller steps would decode a doubtful window without end.
  if (options.temperature_increment != 0)
    check_range("a temperature increment other than 0", options.temperature_increment, 0.01F, 1);
  check_range("the context's length", options.max_context, 0, kMaxContextTokens);
  check_range("the offset in seconds", options.offset, 0, kMaxSeconds);
  check_range("the duration in seconds", options.duration, 0, kMaxSeconds);
  check_range("the prompt's size in bytes", options.prompt.size(), 0, kMaxPromptBytes);
  if (std::isnan(options.compression_ratio_threshold) || std::isnan(options.logprob_threshold) ||
      std::isnan(options.no_speech_threshold)) {
    fail<OptionError>("a threshold is not a number");
  }
}

}  // namespace

void check_options(const TranscribeOptions& options, const RecognizerTraits& traits) {
  check_ranges(options);
  commands::check_names(options.names);
  if (!traits.samples && (options.temperature > 0 || options.best_of > 1))
    fail<OptionError>("this model does not sample: the temperature must be 0, and best of 1");
  if (!traits.searches_beams && options.beam_size > 1)
    fail<OptionError>("this model has no beam search: the beam size must be 1");
  if (options.word_timestamps && !traits.times_words)
    fail<OptionError>("word times were asked for, but the model was loaded with word_timestamps off");
  if (options.translate && !traits.translates)
    fail<OptionError>("this model {}cannot translate", knows_only_english(traits) ? "knows only English, and " : "");
  if (!traits.takes_prompt && !trim(options.prompt).empty()) fail<OptionError>("this model takes no prompt");
  if (!traits.chooses_among_languages && candidate_languages(options, traits).size() > 1)
    fail<OptionError>("this back end takes one language, or none");
  if (options.diarize && (options.channel != 0 || options.detect_language_only))
    fail<OptionError>("speakers cannot be labelled in one channel, or without any text");
  const bool language_is_open = chosen_language(options, traits).empty();
  if (options.detect_language_only && language_is_open && !traits.detects_language)
    fail<OptionError>("this model cannot detect the language");
}

std::vector<std::string> unused_options(const TranscribeOptions& options, std::string_view language) {
  std::vector<std::string> remarks;
  if (options.temperature > 0 && (options.commands || !options.names.empty()))
    remarks.emplace_back("names and sentences need a search without sampling, so only retries have the temperature");
  const std::optional<int> known = find_language(options.translate ? "en" : language);
  if (options.commands && known && !grammar_for(*options.commands, languages()[*known].code, options.language))
    remarks.push_back(std::format("there are no sentences in '{}', so all text is free", languages()[*known].code));
  return remarks;
}

void refuse_file_options(const TranscribeOptions& options) {
  if (!options.track.empty() || options.channel != 0 || options.diarize)
    fail<OptionError>("only a file has tracks, channels and speakers to choose from");
}

std::vector<std::string_view> candidate_languages(const TranscribeOptions& options, const RecognizerTraits& traits) {
  check_language(options.language);
  std::vector<std::string_view> codes;
  for (const std::string& language : listed_languages(options.language)) {
    const std::string_view code = known_code(language, traits);
    if (std::ranges::count(codes, code) == 0) codes.push_back(code);
  }
  if (codes.empty() && traits.languages.size() == 1) return traits.languages;
  if (options.language.empty() && !traits.own_language.empty()) return {traits.own_language};
  return codes;
}

std::string_view chosen_language(const TranscribeOptions& options, const RecognizerTraits& traits) {
  const std::vector<std::string_view> codes = candidate_languages(options, traits);
  return codes.size() == 1 ? codes[0] : "";
}

}  // namespace hearth::speech
