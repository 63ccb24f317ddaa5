#include "speech/whisper/window_job.h"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "base/text.h"
#include "speech/languages.h"
#include "speech/whisper/character_timing.h"
#include "speech/whisper/prompt_echo.h"
#include "speech/whisper/short_window.h"

namespace hearth::speech {
namespace {

/// Text that loops compresses well.
float compression_ratio(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::vector<Bytef> compressed(size);
  compress(compressed.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size());
  return static_cast<float>(text.size()) / static_cast<float>(size);
}

}  // namespace

WindowJob::WindowJob(const Whisper& whisper, Window window, TranscribeOptions options)
    : whisper_(whisper),
      window_(std::move(window)),
      options_(std::move(options)),
      filter_{whisper.special, options_.suppress_non_speech ? std::span(whisper.non_speech_tokens) : std::span<int>(),
              options_.segment_timestamps} {}

/// Hotter attempts seldom mend a few unsure words in noise, and would multiply the wait for a command.
bool WindowJob::is_brief() const {
  constexpr int kMaxBriefFrames = 8 * kFramesPerSecond;
  return options_.windowing == Windowing::speech && audio_frames() <= kMaxBriefFrames;
}

void WindowJob::add_encoder_rows(graph::Context& context, EncoderInput& input) {
  const ShortWindow rows = may_shorten() ? whisper_.padding.shorten(audio_frames()) : ShortWindow();
  shortened_ = !rows.positions.empty();
  input.sequences.push_back({&context, shortened_ ? rows.frames() : kWindowFrames});
  input.rows.append(rows);
  input.features.insert(input.features.end(), window_.features.begin(), window_.features.end());
  input.features.resize(static_cast<std::size_t>(input.rows.frames()) * whisper_.config.mel_bands);

  need_ = Need::decoder;
  if (window_.language) {
    result_.language = *window_.language;
    prepare_prefill();
  } else {
    phase_ = Phase::detection;
    input_ = {whisper_.special.start};
    start_index_ = 0;
  }
}

void WindowJob::prepare_prefill() {
  phase_ = Phase::prefill;
  input_ = window_.prompt;
  if (!input_.empty()) input_.insert(input_.begin(), whisper_.special.start_of_previous);
  start_index_ = static_cast<int>(input_.size());
  std::ranges::copy(whisper_.start_sequence(result_.language, options_.translate), std::back_inserter(input_));
  if (!options_.segment_timestamps) input_.push_back(whisper_.special.no_timestamps);
  // A new token must still fit after it.
  window_.prefix.resize(std::min(
      {window_.prefix.size(), whisper_.config.decoder.positions - input_.size(), std::size_t{kMaxNewTokens - 1}}));
  input_.insert(input_.end(), window_.prefix.begin(), window_.prefix.end());
}

void WindowJob::add_decoder_rows(graph::Context& context, DecoderInput& input) {
  first_selected_row_ = static_cast<int>(input.selected_rows.size());
  if (phase_ == Phase::search) {
    for (const Hypothesis& hypothesis : live()) {
      input.sequences.push_back({&context, 1, hypothesis.slots});
      input.selected_rows.push_back(static_cast<int>(input.tokens.size()));
      input.tokens.push_back(hypothesis.tokens.back());
    }
    return;
  }
  input_slots_.resize(input_.size());
  std::iota(input_slots_.begin(), input_slots_.end(), 0);
  input.sequences.push_back({&context, static_cast<int>(input_.size()), input_slots_});
  input.selected_rows.push_back(static_cast<int>(input.tokens.size()) + start_index_);
  input.tokens.insert(input.tokens.end(), input_.begin(), input_.end());
  input.selected_rows.push_back(static_cast<int>(input.tokens.size()) - 1);
}

void WindowJob::take_logits(const graph::Output& logits) {
  const auto first_row = logits.row(first_selected_row_);
  switch (phase_) {
    case Phase::detection:
      take_language(first_row);
      return;
    case Phase::prefill: {
      result_.no_speech_prob = std::exp(first_row[whisper_.special.no_speech] - Distribution(first_row).log_total());
      const auto last_row = logits.row(first_selected_row_ + 1);
      filter_.apply(window_.prefix, last_row);
      first_logits_.assign(last_row.begin(), last_row.end());
      start_search();
      break;
    }
    case Phase::search:
      advance_search(logits);
      break;
  }
  while (need_ == Need::decoder && phase_ == Phase::search && live().empty()) judge_search();
}

void WindowJob::take_language(std::span<const float> logits) {
  const auto own = logits.subspan(whisper_.special.first_language, whisper_.special.languages);
  check_logits(own);
  std::vector<float>& logprobs = result_.language_logprobs;
  logprobs.assign(own.begin(), own.end());
  std::vector<float> biased = logprobs;
  for (std::size_t index = 0; index < std::min(own.size(), window_.language_bias.size()); ++index) {
    biased[index] += window_.language_bias[index];
    if (std::isinf(biased[index])) logprobs[index] = biased[index];
  }
  const float total = Distribution(logprobs).log_total();
  for (float& logprob : logprobs) logprob -= total;
  const int language = static_cast<int>(std::ranges::max_element(biased) - biased.begin());
  if (language != result_.language) kept_.reset();
  result_.language = language;
  result_.language_probability = std::exp(logprobs[language]);
  prepare_prefill();
  if (options_.detect_language_only) need_ = Need::nothing;
}

void WindowJob::start_search() {
  phase_ = Phase::search;
  const std::string_view written = options_.translate ? "en" : languages()[result_.language].code;
  Guide guide = attempt_ == 0 ? window_.steering.guide(written, audio_frames()) : Guide();
  const float heated = options_.temperature + static_cast<float>(attempt_) * options_.temperature_increment;
  temperature_ = guide ? 0 : std::min(1.F, heated);
  const int input_length = static_cast<int>(input_.size());
  // The last token is never fed, so it needs no position.
  const int room = whisper_.config.decoder.positions - input_length + static_cast<int>(window_.prefix.size()) + 1;
  SearchSettings settings{
      .width = temperature_ > 0 ? options_.best_of : options_.beam_size,
      .temperature = temperature_,
      .max_tokens = std::min(room, shortened_ || is_brief() ? max_tokens_in(audio_frames()) : kMaxNewTokens),
      .end_of_text = whisper_.special.end_of_text,
      .input_length = input_length,
      .seed = window_.seed + attempt_,
      .prefix = window_.prefix,
  };
  if (window_.speech_end && options_.segment_timestamps) {
    settings.first_final_token =
        whisper_.special.first_timestamp + *window_.speech_end / SpecialTokens::kFramesPerTimestamp;
  }
  guided_.reset();
  if (guide) {
    guided_.emplace(whisper_, settings, std::move(guide), first_logits_);
    return;
  }
  search_.emplace(settings);
  Distribution first(first_logits_);
  search_->advance({&first, 1});
}

void WindowJob::advance_search(const graph::Output& logits) {
  std::vector<std::span<float>> rows;
  for (const Hypothesis& hypothesis : live()) {
    rows.push_back(logits.row(first_selected_row_ + static_cast<int>(rows.size())));
    filter_.apply(hypothesis.tokens, rows.back());
  }
  if (guided_) return guided_->advance(rows);
  std::vector<Distribution> next(rows.begin(), rows.end());
  search_->advance(next);
}

void WindowJob::judge_search() {
  if (!guided_) return judge(search_->best(), {});
  CommandChoice choice = choose_command(guided_->search(), /*leniency=*/0.6F);
  Hypothesis chosen{.logprob = choice.hypothesis.logprob, .ended = choice.hypothesis.ended};
  std::ranges::transform(choice.hypothesis.tokens, std::back_inserter(chosen.tokens), &TimedToken::id);
  for (const TimedToken& token : choice.hypothesis.tokens | std::views::drop(window_.prefix.size()))
    chosen.logprobs.push_back(token.logprob);
  judge(chosen, std::move(choice.verdict));
}

void WindowJob::judge(const Hypothesis& best, Verdict verdict) {
  Attempt attempt{best.tokens,
                  temperature_,
                  best.average_logprob(),
                  compression_ratio(trim(whisper_.text_of(best.tokens))),
                  std::move(verdict),
                  window_.prefix_logprobs,
                  best.ended};
  attempt.logprobs.resize(window_.prefix.size());
  attempt.logprobs.insert(attempt.logprobs.end(), best.logprobs.begin(), best.logprobs.end());
  // An unguided retry could undo a command, or settle a close call by chance.
  if (attempt.verdict.match == Match::command || attempt.verdict.match == Match::ambiguous)
    return accept(std::move(attempt));
  const bool unsure = attempt.avg_logprob < options_.logprob_threshold;
  result_.repeats = !unsure && best.ended && loops(attempt) && cut_before_repetition(attempt);
  if (result_.repeats) return accept(std::move(attempt));
  const bool doubtful = (unsure && !is_brief()) || loops(attempt);
  // The full window does mend some, but it takes longer than a live speaker's closing pause.
  if (shortened_ && (doubtful || !best.ended || (unsure && !window_.is_live))) {
    if (best.ended && !loops(attempt)) kept_ = std::move(attempt);
    result_.redone_in_full = true;
    need_ = Need::encoder;
    return;
  }
  const bool has_settled_text = !whisper_.text_of(window_.prefix).empty();
  if (unsure && result_.no_speech_prob > options_.no_speech_threshold && !has_settled_text) {
    result_.segmentation.frames_done = audio_frames();
    need_ = Need::nothing;
    return;
  }
  if (replaces_kept(attempt)) kept_ = std::move(attempt);
  constexpr float kHottest = 1.0001F;
  const bool can_retry = options_.temperature_increment > 0 &&
                         temperature_ + options_.temperature_increment < kHottest && !(is_brief() && attempt_ > 0);
  if (!doubtful || !can_retry) return accept(std::move(*kept_));
  ++attempt_;
  start_search();
}

/// People repeat themselves, and Whisper loops, and the text alone cannot tell which it is. So the attempt ends before
/// its first repeated segment, and the audio from there is heard afresh. False if no segment is repeated.
bool WindowJob::cut_before_repetition(Attempt& attempt) const {
  if (options_.windowing == Windowing::full) return false;
  std::set<std::string> texts;
  std::size_t kept = 0;
  for (const auto& piece : segment_tokens(attempt.tokens, audio_frames(), whisper_.special, 0).pieces) {
    if (!texts.insert(whisper_.text_of(piece.tokens)).second && kept >= window_.prefix.size()) {
      // The timestamp that opens the repetition stays, and tells that the window is unfinished.
      const float ratio = compression_ratio(trim(whisper_.text_of(std::span(attempt.tokens).first(kept))));
      if (ratio > options_.compression_ratio_threshold) return false;
      attempt.tokens.resize(kept + 1);
      attempt.compression_ratio = ratio;
      return true;
    }
    kept += piece.tokens.size();
  }
  return false;
}

/// openai-whisper keeps the last attempt. If all were doubtful, that one has the highest temperature and is often
/// babble, so the other modes keep the likeliest.
bool WindowJob::replaces_kept(const Attempt& attempt) const {
  if (!kept_ || options_.windowing == Windowing::full) return true;
  const auto merit = [this](const Attempt& each) {
    // Repeated words are easy to predict, which flatters a loop. One that never ended is no speech at all.
    constexpr float kLoopHandicap = 0.5F;
    return std::pair(each.ended || !loops(each), each.avg_logprob - (loops(each) ? kLoopHandicap : 0));
  };
  return merit(attempt) > merit(*kept_);
}

void WindowJob::accept(Attempt attempt) {
  const std::string text = whisper_.text_of(attempt.tokens);
  if (options_.windowing != Windowing::full && !window_.prompt.empty() && echoes_prompt(text, options_.prompt)) {
    echo_ = std::move(attempt);
    window_.prompt.clear();
    kept_.reset();
    attempt_ = 0;
    return prepare_prefill();
  }
  if (echo_ && sound_alike(whisper_.text_of(echo_->tokens), text)) attempt = std::move(*echo_);

  result_.temperature = attempt.temperature;
  result_.avg_logprob = attempt.avg_logprob;
  result_.compression_ratio = attempt.compression_ratio;
  result_.tokens = std::move(attempt.tokens);
  result_.logprobs = std::move(attempt.logprobs);
  result_.verdict = std::move(attempt.verdict);
  // A sentence is whole even where Whisper left its last segment open.
  const std::size_t settled = result_.verdict.parse.pieces.empty() ? window_.prefix.size() : result_.tokens.size();
  result_.segmentation = segment_tokens(result_.tokens, audio_frames(), whisper_.special, settled);
  need_ = options_.word_timestamps ? Need::aligner : Need::nothing;
}

void WindowJob::align(graph::Runner& aligner, graph::Context& context, const std::function<void()>& checkpoint) {
  std::vector<int> text;
  for (std::size_t index = 0; const Segmentation::Piece& piece : result_.segmentation.pieces) {
    for (const int token : piece.tokens) {
      const float logprob = result_.logprobs[index++];
      if (!whisper_.special.is_text(token)) continue;
      text.push_back(token);
      result_.timing.probabilities.push_back(std::exp(logprob));
    }
  }
  const std::vector<int> start = whisper_.start_sequence(result_.language, options_.translate);
  if (!text.empty() && times_as_reference()) {
    result_.timing = time_tokens(whisper_, aligner, context, start, text, audio_frames(), checkpoint);
  } else if (!text.empty()) {
    // Speech after the last whole segment is not in the text, whose last words would be stretched over it.
    constexpr int kMaxTrail = 100;
    constexpr int kTimestampSlack = 20;
    const int end = result_.segmentation.pieces.back().end_frame;
    const bool has_more =
        text.size() < static_cast<std::size_t>(std::ranges::count_if(
                          result_.tokens, [&](int token) { return whisper_.special.is_text(token); }));
    const int frames = end > 0 && (has_more || audio_frames() - end > kMaxTrail)
                           ? std::min(audio_frames(), end + kTimestampSlack)
                           : audio_frames();
    result_.timing.boundaries = time_by_characters(whisper_, aligner, context, start, text, frames, checkpoint);
  }
  need_ = Need::nothing;
}

}  // namespace hearth::speech
