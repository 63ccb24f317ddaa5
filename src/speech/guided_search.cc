#include "speech/guided_search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.h"

namespace hearth::speech {
namespace {

static float tuned(const char* name, float value) { return getenv(name) ? atof(getenv(name)) : value; }
// Paths that each track keeps in a frame.
const int kFreeWidth = tuned("WF", 2);
const int kNamingWidth = tuned("WN", 4);
const int kSentenceWidth = tuned("WS", 8);
constexpr int kWildcardWidth = 2;
// How far a path may fall behind, in nats: the best of its own track, and the free text.
const float kFreeBeam = tuned("BF", 5);
const float kNamingBeam = tuned("BN", 6);
const float kSentenceBeam = tuned("BS", 12);
constexpr float kWildcardBeam = 5;
const float kMaxSentenceLag = tuned("BL", 30);
const float kMaxWildcardLag = tuned("BW", 12);

/// A token that is further down the model's list than this is never tried.
const int kMaxChoices = tuned("NC", 64);
constexpr float kNothing = -std::numeric_limits<float>::infinity();

}  // namespace

GuidedSearch::GuidedSearch(Settings settings, Guide guide) : settings_(std::move(settings)), guide_(std::move(guide)) {
  int frame = 0;
  Path first;
  for (const TimedToken& token : settings_.settled) {
    first.tokens_in_frame = token.frames > 0 ? 0 : 1 + (token.frame == frame ? first.tokens_in_frame : 0);
    frame = token.frame + token.frames;
    trail_.push_back({token, first.last++});
  }
  if (first.tokens_in_frame >= settings_.max_tokens_per_frame) {
    first.tokens_in_frame = 0;
    ++frame;
  }
  first.is_in_run = settings_.merges_repeats && !trail_.empty();

  std::vector<Path> paths = {first};
  if (guide_.grammar) {
    first.track = Track::sentence;
    first.sentence = guide_.grammar.matcher->start();
    paths.push_back(first);
  }
  for (Path& path : paths) {
    const auto reads = [&](const TimedToken& token) { return read(path, settings_.text_of(token.id), false); };
    if (!std::ranges::all_of(settings_.settled, reads)) continue;
    frame < settings_.frames ? waiting_[frame].push_back(path) : finish(path);
  }
  take_next_frame();
}

/// Likeliest first.
std::vector<Distribution::Choice> GuidedSearch::choices_in(std::span<const float> logits) const {
  const Distribution distribution(logits);
  std::vector<Distribution::Choice> choices = distribution.top(guide_ ? kMaxChoices : settings_.beam_size);
  if (choices.empty() || !std::isfinite(distribution.log_total()))
    fail("the model's logits are not finite; its weights may be damaged");
  if (settings_.banned == nullptr || settings_.banned->empty()) return choices;

  const BannedTokens& banned = *settings_.banned;
  const bool must_write = banned[choices[0].token];
  const auto is_out = [&](int token) { return banned[token] || (must_write && token == settings_.blank); };
  std::erase_if(choices, [&](const Distribution::Choice& choice) { return is_out(choice.token); });
  if (!choices.empty()) return choices;
  int best = settings_.blank;
  for (int token = 0; token < std::ssize(logits); ++token) {
    if (!is_out(token) && (best == settings_.blank || logits[token] > logits[best])) best = token;
  }
  return {{best, logits[best] - distribution.log_total()}};
}

void GuidedSearch::advance(std::span<const Scores> scores) {
  for (std::size_t row = 0; row < due_.size(); ++row) {
    const std::vector<Distribution::Choice> choices = choices_in(scores[row].logits);
    for (const Path& path : active_) {
      if (path.prefix == due_[row]) expand(path, choices, scores[row].durations);
    }
  }
  take_next_frame();
}

/// False if the path's track has no way on with this text.
bool GuidedSearch::read(Path& path, std::string_view text, bool is_forced) {
  symbols_.clear();
  path.folder.feed(text, symbols_);
  for (const commands::Symbol& symbol : symbols_)
    path.text_hash = (path.text_hash ^ (symbol.code << 1 | (symbol.starts_word ? 1 : 0))) * 0x9E3779B97F4A7C15;
  if (!is_free(path.track)) {
    path.sentence = guide_.grammar.matcher->advance(path.sentence, symbols_);
    if (path.sentence.id < 0) return false;
    path.track = path.sentence.is_wild ? Track::wildcard : Track::sentence;
  }
  if (!guide_.names) return !is_forced;
  if (!guide_.names->advance(path.names, symbols_, path.folder.is_between_words(), is_forced)) return false;
  if (is_free(path.track)) path.track = path.names.is_in_debt ? Track::naming : Track::free;
  return true;
}

void GuidedSearch::expand(const Path& path, std::span<const Distribution::Choice> choices,
                          std::span<const Duration> durations) {
  const bool is_sentence = !is_free(path.track);
  const int max_taken = is_sentence ? kSentenceWidth : settings_.beam_size + kNamingWidth;
  const float lowest = choices[0].logprob - (is_sentence ? kMaxSentenceLag : commands::max_name_reward() + 2);
  int taken = 0;
  for (int index = 0; index < std::ssize(choices) && taken < max_taken && choices[index].logprob > lowest; ++index) {
    const Distribution::Choice choice = choices[index];
    const bool is_repeat = path.is_in_run && choice.token == trail_[path.last].token.id;
    const bool is_silent = is_repeat || choice.token == settings_.blank || choice.token == settings_.end_of_text;
    const std::string_view text = is_silent ? "" : settings_.text_of(choice.token);
    // A special token would let a sentence pass over any sound.
    if (index > 0 && text.empty() && !is_silent && !is_final(choice.token)) continue;
    Path next = path;
    if (!read(next, text, /*is_forced=*/!is_sentence && index >= settings_.beam_size)) continue;
    ++taken;
    for (const Duration duration : next.track == Track::free ? durations.first(1) : durations)
      place(next, choice, duration, is_repeat);
  }
}

void GuidedSearch::place(Path path, Distribution::Choice choice, Duration duration, bool is_repeat) {
  path.logprob += choice.logprob - duration.cost;
  path.rank = path.logprob + (guide_.names && is_free(path.track) ? guide_.names->reward(path.names) : 0);
  int frames = std::max(duration.frames, 1);
  if (is_repeat && path.last >= std::ssize(settings_.settled)) {
    TrailEntry longer = trail_[path.last];
    ++longer.token.frames;
    longer.token.logprob = std::max(longer.token.logprob, choice.logprob);
    path.last = static_cast<int>(trail_.size());
    trail_.push_back(longer);
  } else if (!is_repeat && choice.token != settings_.blank && choice.token != settings_.end_of_text) {
    trail_.push_back({{choice.token, frame_, duration.frames, std::min(choice.logprob, 0.F)}, path.last});
    path.last = static_cast<int>(trail_.size()) - 1;
    // CTC's scores do not depend on the tokens so far.
    if (!settings_.merges_repeats) path.prefix = prefix_after(path.prefix, choice.token);
    if (++path.tokens_in_frame < settings_.max_tokens_per_frame) frames = duration.frames;
  }
  if (frames > 0) path.tokens_in_frame = 0;
  path.is_in_run = settings_.merges_repeats && choice.token != settings_.blank;
  path.ended = is_final(choice.token);
  path.ended || frame_ + frames >= settings_.frames ? finish(path) : waiting_[frame_ + frames].push_back(path);
}

void GuidedSearch::finish(Path path) {
  path.ended |= settings_.end_of_text < 0;
  if (!is_free(path.track)) {
    if (path.ended && path.sentence.is_sentence) finished_.push_back(path);
    return;
  }
  if (guide_.names) guide_.names->advance(path.names, {}, /*ends_word=*/true, /*is_forced=*/false);
  if (path.names.is_in_debt) return;
  path.track = Track::free;
  path.rank = path.logprob + path.names.banked;
  finished_.push_back(path);
}

/// A path that is further on has paid for more frames, so it is a fair bound for those behind it.
std::array<GuidedSearch::Limits, 4> GuidedSearch::limits() const {
  std::array<float, 4> best = {kNothing, kNothing, kNothing, kNothing};
  float likeliest_free = kNothing;
  const auto note = [&](const Path& path) {
    best[static_cast<int>(path.track)] = std::max(best[static_cast<int>(path.track)], path.rank);
    if (path.track == Track::free) likeliest_free = std::max(likeliest_free, path.logprob);
  };
  for (const auto& [frame, paths] : waiting_) std::ranges::for_each(paths, note);
  std::ranges::for_each(finished_, note);
  const auto [free, naming, sentence, wildcard] = best;
  return {{{std::max(kFreeWidth, settings_.beam_size), free - kFreeBeam},
           {kNamingWidth, free - kNamingBeam},
           {kSentenceWidth, std::max(sentence - kSentenceBeam, likeliest_free - kMaxSentenceLag)},
           {kWildcardWidth, std::max(wildcard - kWildcardBeam, likeliest_free - kMaxWildcardLag)}}};
}

void GuidedSearch::take_next_frame() {
  due_.clear();
  active_.clear();
  while (due_.empty() && !waiting_.empty()) {
    std::array<Limits, 4> room = limits();
    auto earliest = waiting_.extract(waiting_.begin());
    frame_ = earliest.key();
    std::ranges::stable_sort(earliest.mapped(), [](const Path& a, const Path& b) {
      return std::pair(a.track != Track::free, -a.rank) < std::pair(b.track != Track::free, -b.rank);
    });
    // Of paths that differ only in case, punctuation or tokenisation, the best stands for all.
    std::set<std::tuple<Track, std::uint64_t, std::uint64_t, bool>> texts;
    for (const Path& path : earliest.mapped()) {
      Limits& left = room[static_cast<int>(path.track)];
      if (left.width == 0 || path.rank < left.floor || std::ssize(active_) == kMaxWidth) continue;
      if (!texts.emplace(path.track, path.text_hash, path.folder.key(), path.is_in_run).second) continue;
      --left.width;
      active_.push_back(path);
      if (std::ranges::count(due_, path.prefix) == 0) due_.push_back(path.prefix);
    }
  }
}

int GuidedSearch::prefix_after(int parent, int token) {
  const auto [found, is_new] = children_.try_emplace({parent, token}, prefixes_.size());
  if (is_new) prefixes_.push_back({parent, token});
  return found->second;
}

GuidedSearch::Hypothesis GuidedSearch::hypothesis_of(const Path& path) const {
  Hypothesis hypothesis{.logprob = path.logprob, .ended = path.ended};
  for (int at = path.last; at >= 0; at = trail_[at].previous) hypothesis.tokens.push_back(trail_[at].token);
  std::ranges::reverse(hypothesis.tokens);
  for (const TimedToken& token : hypothesis.tokens) hypothesis.text += settings_.text_of(token.id);
  return hypothesis;
}

GuidedSearch::Hypothesis GuidedSearch::free_text() const {
  return hypothesis_of(std::ranges::max(
      finished_, {}, [](const Path& path) { return std::pair(path.track == Track::free, path.rank); }));
}

std::vector<GuidedSearch::Hypothesis> GuidedSearch::sentences() const {
  std::vector<Path> paths = finished_;
  std::ranges::stable_sort(paths, std::greater(), &Path::logprob);
  std::set<std::uint64_t> texts;
  std::vector<Hypothesis> found;
  for (const Path& path : paths) {
    if (!is_free(path.track) && texts.insert(path.text_hash).second) found.push_back(hypothesis_of(path));
  }
  return found;
}

}  // namespace hearth::speech
