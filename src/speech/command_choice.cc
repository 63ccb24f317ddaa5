#include "speech/command_choice.h"

#include <algorithm>

#include "speech/respelling.h"
#include "speech/text_difference.h"

namespace hearth::speech {
namespace {

// All in nats. A sentence may cost this much more than the free text. A long one has more places to be misheard in, and
// is less likely to fit by chance.
constexpr float kAllowance = 1.8F;
constexpr float kAllowancePerSymbol = 0.38F;
constexpr float kCostPerEdit = 0.3F;
constexpr float kCostPerIgnoredSymbol = 2;
constexpr float kMaxIgnoredWordCost = 8;
/// Replacing text that is itself a sentence with a wildcard.
constexpr float kOverrulingCost = 3;
/// Whatever it costs, a sentence must resemble the free text. In noise the model finds anything about equally likely.
constexpr float kMaxEdits = 1.5F;
constexpr float kMaxEditsPerSymbol = 0.33F;
/// But a sentence that is this likely, and likelier than the free text, is what greedy search missed.
constexpr float kMinLikelyLogprob = -4;
/// A sentence must be this much likelier than any with another meaning.
constexpr float kMinLead = 1;

/// Parsing is the slow part, and those further down decide nothing.
constexpr std::size_t kMaxCandidates = 8;
constexpr std::size_t kMinWordSymbols = 3;

struct Candidate {
  GuidedSearch::Hypothesis hypothesis;
  std::vector<commands::Symbol> symbols;
  /// Those with the least in wildcards, among which Home Assistant chooses. Empty if the text is no sentence.
  std::vector<commands::Parse> parses;

  bool is_wild() const { return parses[0].wildcard_symbols > 0; }
  float known_symbols() const { return static_cast<float>(std::ssize(symbols) - parses[0].wildcard_symbols); }
  bool may_mean_the_same_as(const Candidate& other) const {
    return std::ranges::find_first_of(parses, other.parses, {}, &commands::Parse::meaning, &commands::Parse::meaning) !=
           parses.end();
  }
};

Candidate candidate_of(GuidedSearch::Hypothesis hypothesis, const commands::Grammar& grammar) {
  Candidate candidate{.symbols = commands::fold(hypothesis.text)};
  if (hypothesis.ended) candidate.parses = commands::parse(*grammar.network, candidate.symbols);
  if (!candidate.parses.empty() && !candidate.is_wild())
    std::erase_if(candidate.parses, [](const commands::Parse& parse) { return parse.wildcard_symbols > 0; });
  candidate.hypothesis = std::move(hypothesis);
  return candidate;
}

float ignoring_cost(const TextDifference& difference) {
  float cost = 0;
  for (const int length : difference.ignored_words)
    cost += std::min(kMaxIgnoredWordCost, kCostPerIgnoredSymbol * static_cast<float>(length - 1));
  return cost;
}

bool is_supported(const Candidate& sentence, const Candidate& free, float leniency) {
  const TextDifference difference = text_difference(free.symbols, sentence.symbols, sentence.parses[0]);
  const auto edits = static_cast<float>(difference.edits);
  const float gap = free.hypothesis.logprob - sentence.hypothesis.logprob;
  if (gap < 0 && sentence.hypothesis.logprob > kMinLikelyLogprob && free.parses.empty() && !sentence.is_wild())
    return true;
  float cost = (difference.changes_short_word && gap > 0 ? 2 * gap : gap) + kCostPerEdit * edits;
  cost += ignoring_cost(difference);
  if (!free.parses.empty()) cost += kOverrulingCost;
  return difference.edits == 0 || (cost <= leniency * (kAllowance + kAllowancePerSymbol * sentence.known_symbols()) &&
                                   edits <= kMaxEdits + kMaxEditsPerSymbol * sentence.known_symbols());
}

/// Home Assistant prefers sentences without wildcards, so those go first.
const Candidate* best_supported(const std::vector<Candidate>& sentences, const Candidate& free, float leniency) {
  if (!free.parses.empty() && !free.is_wild()) return &free;
  for (const bool wild : {false, true}) {
    const auto best = std::ranges::find(sentences, wild, &Candidate::is_wild);
    if (wild && !free.parses.empty()) return &free;
    if (best != sentences.end() && is_supported(*best, free, leniency)) return &*best;
  }
  return nullptr;
}

/// A sentence that means something else, and is about as likely.
const Candidate* close_rival(const std::vector<Candidate>& sentences, const Candidate& chosen, const Candidate& free) {
  for (const Candidate& other : sentences) {
    if (other.is_wild() != chosen.is_wild() || other.may_mean_the_same_as(chosen)) continue;
    const float by_sound = chosen.hypothesis.logprob - other.hypothesis.logprob;
    const float by_rank = chosen.hypothesis.rank - other.hypothesis.rank;
    // The reward for length must never choose "unlock" over "lock".
    const bool same_intent = other.parses[0].meaning.intent == chosen.parses[0].meaning.intent;
    float lead = &chosen == &free ? by_sound : same_intent ? by_rank : std::min(by_sound, by_rank);
    // Leaving a word out is cheap for the models, and seldom right.
    if (other.symbols.size() + kMinWordSymbols <= chosen.symbols.size())
      lead += ignoring_cost(text_difference(free.symbols, other.symbols, other.parses[0])) / 2;
    if (lead < kMinLead) return &other;
  }
  return nullptr;
}

}  // namespace

CommandChoice choose_command(const GuidedSearch& search, float leniency) {
  const commands::Grammar& grammar = search.guide().grammar;
  if (!grammar) return {search.free_text()};
  const Candidate free = candidate_of(search.plain_text(), grammar);
  std::vector<Candidate> sentences;
  for (GuidedSearch::Hypothesis& hypothesis : search.sentences(kMaxCandidates)) {
    Candidate sentence = candidate_of(std::move(hypothesis), grammar);
    if (!sentence.parses.empty()) sentences.push_back(std::move(sentence));
  }

  const Candidate* chosen = best_supported(sentences, free, leniency);
  if (chosen == nullptr) {
    // Favouring a name must not make a command that was just turned down.
    const Candidate with_names = candidate_of(search.free_text(), grammar);
    return {with_names.parses.empty() ? with_names.hypothesis : free.hypothesis, {Match::free_text}};
  }
  const Candidate* rival = close_rival(sentences, *chosen, free);
  if (rival == nullptr) return {chosen->hypothesis, {Match::command, chosen->parses[0]}};
  if (free.parses.empty()) return {free.hypothesis, {Match::ambiguous}};
  return {chosen->hypothesis,
          {Match::ambiguous, chosen->parses[0], written_command(rival->hypothesis.text, rival->parses[0])}};
}

}  // namespace hearth::speech
