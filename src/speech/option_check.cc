#include "speech/option_check.h"

#include <cmath>

#include "base/check_range.h"
#include "speech/languages.h"

namespace hearth::speech {
namespace {

constexpr int kEnglish = 0;
/// Over 30 years, and far inside what a count of samples holds.
constexpr double kMostSeconds = 1e9;
constexpr std::size_t kMostPromptBytes = 65536;

}  // namespace

void check_options(const TranscribeOptions& options, const SpecialTokens& special, bool has_aligner) {
  check_range("the beam size", options.beam_size, 1, kMaxBeams);
  check_range("best of", options.best_of, 1, kMaxBeams);
  check_range("the temperature", options.temperature, 0, 1);
  // Smaller steps would decode a doubtful window without end.
  if (options.temperature_increment != 0)
    check_range("a temperature increment other than 0", options.temperature_increment, 0.01F, 1);
  check_range("the context's length", options.max_context, 0, kMaxPromptTokens);
  check_range("the offset in seconds", options.offset, 0, kMostSeconds);
  check_range("the duration in seconds", options.duration, 0, kMostSeconds);
  check_range("the prompt's size in bytes", options.prompt.size(), 0, kMostPromptBytes);
  if (std::isnan(options.compression_ratio_threshold) || std::isnan(options.logprob_threshold) ||
      std::isnan(options.no_speech_threshold)) {
    fail<OptionError>("a threshold is not a number");
  }
  if (options.word_timestamps && !has_aligner) {
    fail<OptionError>("word times were asked for, but the model was loaded with word_timestamps off");
  }
  if (options.translate && !special.multilingual)
    fail<OptionError>("this model knows only English, and cannot translate");
}

std::optional<int> chosen_language(const TranscribeOptions& options, const SpecialTokens& special) {
  if (options.language.empty() || options.language == "auto") {
    return special.multilingual ? std::nullopt : std::optional(kEnglish);
  }
  check_language(options.language);
  const std::optional<int> language = find_language(options.language);
  if (!special.multilingual && *language != kEnglish) {
    fail<OptionError>("this model knows only English, not '{}'", options.language);
  }
  if (*language >= special.languages)
    fail<OptionError>("this model does not know '{}': large-v3 and later do", options.language);
  return language;
}

}  // namespace hearth::speech
