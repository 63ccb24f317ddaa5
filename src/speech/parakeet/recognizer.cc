#include "speech/parakeet/recognizer.h"

#include <algorithm>

#include "base/text.h"
#include "media/levels.h"
#include "media/parakeet_features.h"
#include "speech/frames.h"
#include "speech/languages.h"
#include "speech/option_check.h"
#include "speech/parakeet/language_guess.h"
#include "speech/parakeet/segments.h"
#include "speech/word_pauses.h"

namespace hearth::speech {
namespace {

/// A search step reads 9 MB of weights, which eight chunks then share. A chunk in flight holds only 3 MB.
constexpr ChunkPolicy kParakeetPolicy{.max_in_flight = 8, .drafts = true};

/// No file of the checkpoint lists its languages, but only the multilingual models can write Cyrillic and Greek.
bool writes_several_scripts(std::span<const std::string> pieces) {
  const BannedTokens foreign = tokens_of_other_scripts(pieces, "en");
  return std::ranges::count(foreign, true) > 0;
}

/// Parakeet needs no language, but sentences do. A command is too short to tell it, and a home's names are not.
std::string_view language_of_sentences(const commands::CommandSet& set) {
  if (const std::optional<int> own = find_language(set.own_language())) return languages()[*own].code;
  constexpr std::size_t kEnoughNames = 200;
  const auto guess =
      guess_language(joined(std::span(set.names()).first(std::min(set.names().size(), kEnoughNames)), " "));
  return guess ? guess->code : "en";
}

float doubt_about(const CommandChoice& choice) {
  // With sentences, a faint "never mind" is kept as a command, so the bar for other text can be higher.
  const float min_total = choice.verdict.match == Match::none ? -2.8F : -2.1F;
  constexpr float kMinPerToken = -0.25F;
  constexpr float kNatsPerUnit = 0.2F;
  const float bar = std::min(min_total, kMinPerToken * static_cast<float>(choice.hypothesis.tokens.size()));
  return (bar - choice.hypothesis.logprob) / kNatsPerUnit;
}

ChunkResult clip_text(const Parakeet& parakeet, CommandChoice choice, const ClipSegmentOptions& clip,
                      std::string_view language) {
  ChunkResult result{.segments = parakeet_segments(choice.hypothesis.tokens, parakeet.pieces, clip),
                     .language = language,
                     .doubt = doubt_about(choice),
                     .verdict = std::move(choice.verdict),
                     .is_all_blanks = choice.hypothesis.tokens.empty(),
                     .tokens = std::move(choice.hypothesis.tokens)};
  return result;
}

/// A segment of a few words keeps the language of the whole chunk.
void guess_languages(ChunkResult& result, std::span<const std::string_view> candidates) {
  constexpr std::ptrdiff_t kMinWords = 5;
  const auto guess = [&](std::string_view text) {
    const std::optional<LanguageGuess> found = guess_language(text);
    return found && (candidates.empty() || std::ranges::count(candidates, found->code) > 0) ? *found : LanguageGuess();
  };
  std::string text;
  for (Segment& segment : result.segments) {
    text += segment.text;
    if (std::ranges::count(segment.text, ' ') >= kMinWords) segment.language = guess(segment.text).code;
  }
  if (const LanguageGuess whole = guess(text); !whole.code.empty()) {
    result.language = whole.code;
    result.language_probability = whole.probability;
  }
}

}  // namespace

RecognizerTraits parakeet_traits(bool multilingual) {
  RecognizerTraits traits{.family = "Parakeet",
                          .maker = "NVIDIA",
                          .url = "https://huggingface.co/nvidia/parakeet-tdt-0.6b-v3",
                          .languages = {"en"},
                          .times_words = true};
  if (multilingual) traits.languages.assign(parakeet_v3_languages().begin(), parakeet_v3_languages().end());
  return traits;
}

ParakeetRecognizer::ParakeetRecognizer(Parakeet parakeet, Arbiter& arbiter, const graph::Program& vad)
    : ChunkRecognizer(parakeet_traits(writes_several_scripts(parakeet.pieces)), kParakeetPolicy, vad),
      parakeet_(std::move(parakeet)),
      scheduler_(arbiter, parakeet_) {
  for (const std::string_view language : traits().languages) {
    if (const Script script = script_of_language(language); !foreign_tokens_.contains(script))
      foreign_tokens_[script] = tokens_of_other_scripts(parakeet_.pieces, language);
  }
}

std::unique_ptr<PendingChunk> ParakeetRecognizer::start(const ChunkRequest& request, const TranscribeOptions& options) {
  const commands::CommandSet* sentences = request.steering.commands();
  const std::string_view spoken =
      request.language.empty() && sentences != nullptr ? language_of_sentences(*sentences) : request.language;
  const int frames = static_cast<int>(request.samples.size() / kSamplesPerFrame);
  ParakeetWorker::Job job{.features = media::parakeet_features(request.samples, parakeet_.config.mel_bands),
                          .settled = {request.settled.begin(), request.settled.end()},
                          .guide = request.steering.guide(spoken, frames)};
  const std::vector<std::string_view> candidates =
      request.language.empty() ? candidate_languages(options, traits()) : std::vector{request.language};
  if (!candidates.empty() &&
      std::ranges::count(candidates, script_of_language(candidates[0]), script_of_language) == std::ssize(candidates))
    job.banned = &foreign_tokens_.at(script_of_language(candidates[0]));
  // The reference mode keeps the model's own times.
  std::vector<float> levels = options.word_timestamps && options.windowing != Windowing::full
                                  ? media::levels_of(request.samples)
                                  : std::vector<float>();
  const ClipSegmentOptions clip{.start = seconds_of(request.seek),
                                .duration = seconds_of(frames),
                                .word_timestamps = options.word_timestamps,
                                .segment_timestamps = options.segment_timestamps};
  return pending_chunk(scheduler_.submit(std::move(job), request.work_class),
                       [this, clip, language = request.language, spoken, candidates, levels = std::move(levels)](
                           CommandChoice choice, double /*previous_end*/) {
                         const bool is_command = choice.verdict.match == Match::command;
                         ChunkResult result =
                             clip_text(parakeet_, std::move(choice), clip, is_command ? spoken : language);
                         if (result.language.empty()) guess_languages(result, candidates);
                         give_pauses_back(result.segments, levels, clip.start);
                         return result;
                       });
}

SettledText ParakeetRecognizer::settle(std::span<const TimedToken> earlier, std::span<const TimedToken> later) const {
  auto count = std::ranges::mismatch(earlier, later, {}, &TimedToken::id, &TimedToken::id).in2 - later.begin();
  // A word is whole once the next one has begun.
  while (count > 0 && (count == std::ssize(later) || !parakeet_.pieces[later[count].id].starts_with(' '))) --count;
  const std::vector<Segment> text =
      parakeet_segments(later.first(count), parakeet_.pieces, {.segment_timestamps = false});
  return {{later.begin(), later.begin() + count}, text.empty() ? "" : text.front().text};
}

void ParakeetRecognizer::warm_up() {
  const std::vector<float> second(media::kSampleRate);
  start({.samples = second, .work_class = WorkClass::live}, {})->get(0, {});
}

}  // namespace hearth::speech
