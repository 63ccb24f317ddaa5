#include "speech/guided_search.h"

#include <algorithm>
#include <set>
#include <utility>

namespace hearth::speech {
namespace {

// Paths that each track keeps in a frame.
constexpr int kFreeWidth = 3;
constexpr int kSentenceWidth = 8;
constexpr int kWildcardWidth = 2;
/// Beside a grammar, which has the names already.
constexpr int kMaxNamingWidth = 3;

// How far a path may fall behind the best of its own track, in nats.
constexpr float kSentenceBeam = 12;
constexpr float kWildcardBeam = 5;
// How far it may fall behind the free text. No sentence that lags further would be taken.
constexpr float kMaxSentenceLag = 22;
constexpr float kMaxWildcardLag = 12;
constexpr float kNarrowLag = 3;
constexpr float kNarrowDurationCost = 1;
// The same for the free text's own paths, in units of a name's reward.
constexpr float kFreeBeam = 5;
constexpr float kNamingBeam = 7.5F;

/// A model finds it cheaper to skip a sound than to write an unexpected word for it, so a sentence earns this for each
/// symbol outside its wildcards, and for each unit of its names' reward.
constexpr float kRewardPerKnownSymbol = 0.5F;
constexpr float kSentenceNameWeight = 0.25F;

// A token that is further down the model's list than this is never tried.
constexpr int kMaxChoices = 128;
constexpr int kNarrowChoices = 6;

constexpr float kNothing = -std::numeric_limits<float>::infinity();

}  // namespace

GuidedSearch::GuidedSearch(Settings settings, Guide guide)
    : settings_(std::move(settings)), guide_(std::move(guide)), is_narrow_(guide_.grammar) {
  if (guide_.grammar) {
    // A home's names are mostly common words, which need little help.
    settings_.name_weight /= 2;
    settings_.naming_width = std::min(settings_.naming_width, kMaxNamingWidth);
  }
  start_pass();
}

void GuidedSearch::start_pass() {
  trail_.clear();
  finished_.clear();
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
  check_logits(logits);
  const Distribution distribution(logits);
  std::vector<Distribution::Choice> choices = distribution.top(std::max(settings_.beam_size, is_narrow_ ? kNarrowChoices
                                                                                             : guide_   ? kMaxChoices
                                                                                                        : 1));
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
  if (!done() || !std::exchange(is_narrow_, false)) return;
  plain_text_ = free_text();
  const auto is_free_text = [text = best_free_path().text_hash](const Path& path) {
    return path.track == Track::sentence && path.text_hash == text;
  };
  if (std::ranges::none_of(finished_, is_free_text)) start_pass();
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
    if (!path.sentence.is_wild) path.known_symbols += static_cast<int>(symbols_.size());
  }
  if (!guide_.names) return !is_forced;
  if (!guide_.names->advance(path.names, symbols_, path.folder.is_between_words(), is_forced)) return false;
  if (is_free(path.track)) path.track = path.names.is_in_debt ? Track::naming : Track::free;
  return true;
}

void GuidedSearch::expand(const Path& path, std::span<const Distribution::Choice> choices,
                          std::span<const Duration> durations) {
  const bool is_sentence = !is_free(path.track);
  const int max_taken =
      is_sentence ? kSentenceWidth : settings_.beam_size + (is_narrow_ || !guide_.names ? 0 : settings_.naming_width);
  const float reach = is_narrow_    ? kNarrowLag
                      : is_sentence ? kMaxSentenceLag
                                    : settings_.name_weight * commands::NameTrie::kMaxReward + 2;
  const float lowest = choices[0].logprob - reach;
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
    for (const Duration duration : next.track == Track::free ? durations.first(1) : durations) {
      if (!is_narrow_ || duration.cost <= kNarrowDurationCost) place(next, choice, duration, is_repeat);
    }
  }
}

void GuidedSearch::place(Path path, Distribution::Choice choice, Duration duration, bool is_repeat) {
  path.logprob += choice.logprob - duration.cost;
  path.rank = path.logprob + kRewardPerKnownSymbol * static_cast<float>(path.known_symbols);
  if (guide_.names)
    path.rank += (is_free(path.track) ? settings_.name_weight : kSentenceNameWeight) * guide_.names->reward(path.names);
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
  path.rank = path.logprob + settings_.name_weight * path.names.banked;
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
  const float lag = is_narrow_ ? kNarrowLag : kMaxSentenceLag;
  return {{{std::max(kFreeWidth, settings_.beam_size), free - kFreeBeam * settings_.name_weight},
           {settings_.naming_width, free - kNamingBeam * settings_.name_weight},
           {is_narrow_ ? kSentenceWidth / 2 : kSentenceWidth, sentence - kSentenceBeam, likeliest_free - lag},
           {is_narrow_ ? 0 : kWildcardWidth, wildcard - kWildcardBeam, likeliest_free - kMaxWildcardLag}}};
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
      if (left.width == 0 || std::ssize(active_) == kMaxWidth) continue;
      if (path.rank < left.min_rank || path.logprob < left.min_logprob) continue;
      if (!texts.emplace(path.track, path.text_hash, path.folder.key(), path.is_in_run).second) continue;
      --left.width;
      active_.push_back(path);
      if (std::ranges::count(due_, path.prefix) == 0) due_.push_back(path.prefix);
    }
  }
}

std::set<int> GuidedSearch::prefixes_in_use() const {
  std::set<int> used;
  const auto note = [&](const Path& path) { used.insert({path.prefix, prefixes_[path.prefix].parent}); };
  std::ranges::for_each(active_, note);
  for (const auto& [frame, paths] : waiting_) std::ranges::for_each(paths, note);
  return used;
}

int GuidedSearch::prefix_after(int parent, int token) {
  const auto [found, is_new] = children_.try_emplace({parent, token}, prefixes_.size());
  if (is_new) prefixes_.push_back({parent, token});
  return found->second;
}

GuidedSearch::Hypothesis GuidedSearch::hypothesis_of(const Path& path) const {
  Hypothesis hypothesis{.logprob = path.logprob, .rank = path.rank, .ended = path.ended};
  for (int at = path.last; at >= 0; at = trail_[at].previous) hypothesis.tokens.push_back(trail_[at].token);
  std::ranges::reverse(hypothesis.tokens);
  for (const TimedToken& token : hypothesis.tokens) hypothesis.text += settings_.text_of(token.id);
  return hypothesis;
}

const GuidedSearch::Path& GuidedSearch::best_free_path() const {
  return *std::ranges::max_element(finished_, {},
                                   [](const Path& path) { return std::pair(path.track == Track::free, path.rank); });
}

GuidedSearch::Hypothesis GuidedSearch::free_text() const { return hypothesis_of(best_free_path()); }

std::vector<GuidedSearch::Hypothesis> GuidedSearch::sentences(std::size_t max_count) const {
  std::vector<Path> paths = finished_;
  std::ranges::stable_sort(paths, std::greater(), &Path::rank);
  std::set<std::uint64_t> texts;
  std::vector<Hypothesis> found;
  for (const Path& path : paths) {
    if (!is_free(path.track) && found.size() < max_count && texts.insert(path.text_hash).second)
      found.push_back(hypothesis_of(path));
  }
  return found;
}

}  // namespace hearth::speech
