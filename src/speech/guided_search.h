#pragma once

#include <functional>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "speech/distribution.h"
#include "speech/steering.h"
#include "speech/timed_token.h"

namespace hearth::speech {

/// For each token id, whether a search must avoid the token. Empty bans none.
using BannedTokens = std::vector<bool>;

/// A frame-synchronous beam search that finds the free text, with names favoured, and the likeliest sentences of a
/// grammar, side by side. The free text leaves the greedy path only to spell a whole name, so without a guide this is
/// greedy search. It serves transducers, CTC, and Whisper, for which each token is a frame.
///
/// Most commands are heard right as they are, so a first, narrow pass looks only for the free text's close rivals. If
/// that text is no sentence, a wide pass starts again from prefix 0.
///
/// It runs no model, so that a scheduler can put the steps of many searches into one run:
///
///     while (!search.done()) search.advance(the scores of each of search.due() at search.frame());
class GuidedSearch {
 public:
  /// The most prefixes that are ever due at once.
  static constexpr int kMaxWidth = 16;

  struct Settings {
    std::function<std::string_view(int token)> text_of;
    int frames = 0;
    /// Moves on without any text. -1 if there is no such token.
    int blank = -1;
    /// As in CTC, a token that repeats the last frame's is the same one.
    bool merges_repeats = false;
    int max_tokens_per_frame = 1;
    /// Ends the text, and is not kept. With such a token, a text that runs out of frames has not ended.
    int end_of_text = -1;
    /// A token from this one up is kept, and ends the text.
    int first_final_token = std::numeric_limits<int>::max();
    /// Above 1, the free text has an ordinary beam search.
    int beam_size = 1;
    /// Nats for each unit of a name's reward. The surer a model is of its own spellings, the more it takes.
    float name_weight = 1;
    /// Paths that may be spelling a name against the model's liking.
    int naming_width = 4;
    /// A ban changes how a sound is written, and never whether it is. May be null.
    const BannedTokens* banned = nullptr;
    /// Every result starts with these, which make prefix 0. The search goes on after their frames.
    std::vector<TimedToken> settled;
  };

  /// The tokens that a model has been fed: those of `parent`, and one more.
  struct Prefix {
    int parent;
    int token;
  };

  struct Duration {
    int frames;
    /// How much less likely than the first it is, in nats.
    float cost = 0;
  };

  struct Scores {
    std::span<const float> logits;
    /// The frames that a token may take, likeliest first.
    std::span<const Duration> durations;
  };

  struct Hypothesis {
    std::vector<TimedToken> tokens;
    /// Of the tokens after the settled ones, blanks and the end included.
    float logprob = 0;
    /// The logprob with the rewards for names and for a sentence's length.
    float rank = 0;
    bool ended = false;
    std::string text;
  };

  GuidedSearch(Settings settings, Guide guide);

  bool done() const { return due_.empty(); }
  int frame() const { return frame_; }
  /// A prefix comes only after its parent has.
  std::span<const int> due() const { return due_; }
  const Prefix& prefix(int index) const { return prefixes_[index]; }
  /// Those that are due or waiting, and their parents. A model may forget its state for any other.
  std::set<int> prefixes_in_use() const;
  /// Takes the scores of each prefix that is due.
  void advance(std::span<const Scores> scores);

  const Guide& guide() const { return guide_; }
  // Once the search is done:
  Hypothesis free_text() const;
  /// With a grammar: the free text with no names favoured.
  const Hypothesis& plain_text() const { return plain_text_; }
  /// Different sentences of the grammar, by rank.
  std::vector<Hypothesis> sentences(std::size_t max_count) const;

 private:
  /// Paths compete only within their track.
  enum class Track {
    free,
    /// Has left the greedy path for a name that is not yet whole.
    naming,
    sentence,
    /// Is in a sentence's wildcard, or past it.
    wildcard,
  };

  struct Path {
    Track track = Track::free;
    int prefix = 0;
    /// Its last token in `trail_`, or -1.
    int last = -1;
    float logprob = 0;
    float rank = 0;
    /// Those that a sentence has outside its wildcards.
    int known_symbols = 0;
    int tokens_in_frame = 0;
    /// CTC's last frame had the last token.
    bool is_in_run = false;
    bool ended = false;
    commands::Folder folder;
    std::uint64_t text_hash = 0;
    commands::NameTrie::Cursor names;
    commands::Matcher::State sentence;
  };

  struct TrailEntry {
    TimedToken token;
    int previous;
  };

  struct Limits {
    int width;
    float min_rank;
    float min_logprob = -std::numeric_limits<float>::infinity();
  };

  static bool is_free(Track track) { return track == Track::free || track == Track::naming; }
  std::vector<Distribution::Choice> choices_in(std::span<const float> logits) const;
  bool is_final(int token) const { return token == settings_.end_of_text || token >= settings_.first_final_token; }
  void start_pass();
  const Path& best_free_path() const;
  bool read(Path& path, std::string_view text, bool is_forced);
  void expand(const Path& path, std::span<const Distribution::Choice> choices, std::span<const Duration> durations);
  void place(Path path, Distribution::Choice choice, Duration duration, bool is_repeat);
  void finish(Path path);
  std::array<Limits, 4> limits() const;
  void take_next_frame();
  int prefix_after(int parent, int token);
  Hypothesis hypothesis_of(const Path& path) const;

  Settings settings_;
  Guide guide_;
  bool is_narrow_;
  Hypothesis plain_text_;
  std::vector<Prefix> prefixes_{{-1, -1}};
  std::map<std::pair<int, int>, int> children_;
  std::vector<TrailEntry> trail_;
  /// By the frame at which they go on.
  std::map<int, std::vector<Path>> waiting_;
  std::vector<Path> active_;
  std::vector<Path> finished_;
  std::vector<int> due_;
  int frame_ = 0;
  std::vector<commands::Symbol> symbols_;
};

}  // namespace hearth::speech
