#include "speech/script/script_timing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "base/text.h"
#include "commands/folding.h"
#include "speech/script/word_diff.h"

namespace hearth::speech {
namespace {

/// A word, or a character of a script without spaces.
struct Unit {
  Word word;
  /// Folded.
  std::u32string letters;
  /// The line of the script, or the segment that was heard.
  int owner = 0;
  bool is_missing = false;
};

/// The units' texts add up to `text`. Punctuation goes with the word that it touches, or else with the one before it.
void append_units(const std::string& text, int owner, std::vector<Unit>& units) {
  std::size_t done = 0;
  std::size_t last_end = 0;
  const std::size_t first = units.size();
  for (const commands::Symbol& symbol : commands::fold(text)) {
    if (units.size() == first) {
      units.push_back({.owner = owner});
    } else if (symbol.starts_word && static_cast<std::size_t>(symbol.begin) >= last_end) {
      const std::size_t space = text.rfind(' ', symbol.begin);
      const std::size_t cut = space != text.npos && space >= last_end ? space : symbol.begin;
      units.back().word.text = text.substr(done, cut - done);
      done = cut;
      units.push_back({.owner = owner});
    }
    units.back().letters += symbol.code;
    last_end = symbol.end;
  }
  if (units.size() > first) units.back().word.text = text.substr(done);
}

/// Roughly how long it takes to say, in letters. A digit takes a word.
double spoken_length(std::span<const Unit> units) {
  double length = 0;
  for (const Unit& unit : units) {
    length += static_cast<double>(unit.letters.size() + 1 + 3 * std::ranges::count_if(unit.word.text, [](char c) {
                                                              return c >= '0' && c <= '9';
                                                            }));
  }
  return length;
}

/// Lays units over others by their lengths. Pauses between the others stay outside of words where they can.
void spread_over(std::span<Unit> units, std::span<const Unit> others) {
  const double scale = spoken_length(others) / spoken_length(units);
  std::size_t index = 0;
  double passed = 0;
  // An edge this near to one of the others' is taken for it.
  const auto time_at = [&](double position, bool is_start) {
    const double snap = std::min(1.5, 0.9 * scale);
    while (index + 1 < others.size() &&
           position > passed + spoken_length(others.subspan(index, 1)) + (is_start ? -snap : snap))
      passed += spoken_length(others.subspan(index++, 1));
    const double share = (position - passed) / spoken_length(others.subspan(index, 1));
    return std::lerp(others[index].word.start, others[index].word.end, std::clamp(share, 0.0, 1.0));
  };
  double position = 0;
  double last_end = 0;
  for (Unit& unit : units) {
    unit.word.start = std::max(last_end, time_at(position, true));
    position += scale * spoken_length({&unit, 1});
    last_end = unit.word.end = std::max(unit.word.start, time_at(position, false));
  }
}

void spread_between(std::span<Unit> units, double start, double end) {
  const double seconds_per_letter = (end - start) / spoken_length(units);
  for (Unit& unit : units) {
    unit.word.start = start;
    start = unit.word.end = std::min(end, start + seconds_per_letter * spoken_length({&unit, 1}));
  }
}

std::vector<Unit> heard_units(std::span<const Segment> segments) {
  std::vector<Unit> units;
  for (int owner = 0; owner < std::ssize(segments); ++owner) {
    for (const Word& word : segments[owner].words) {
      const std::size_t first = units.size();
      append_units(word.text, owner, units);
      const std::span<Unit> added = std::span(units).subspan(first);
      spread_between(added, word.start, word.end);
      for (Unit& unit : added) unit.word.probability = word.probability;
    }
  }
  return units;
}

std::vector<int> match_units(std::span<const Unit> script, std::span<const Unit> heard) {
  std::map<std::u32string_view, int> numbers;
  const auto numbered = [&](std::span<const Unit> units) {
    std::vector<int> words;
    words.reserve(units.size());
    for (const Unit& unit : units) words.push_back(numbers.emplace(unit.letters, numbers.size()).first->second);
    return words;
  };
  const std::vector<int> first = numbered(script);
  return match_words(first, numbered(heard));
}

/// Any two texts share some short words. A match or two amid long stretches without any is such a chance.
void drop_chance_matches(std::span<int> matches) {
  constexpr std::ptrdiff_t kReach = 6;
  constexpr std::ptrdiff_t kMinSupport = 4;
  if (std::ssize(matches) <= kReach) return;
  const std::vector<int> all(matches.begin(), matches.end());
  for (std::ptrdiff_t index = 0; index < std::ssize(all); ++index) {
    if (all[index] < 0) continue;
    // A neighbour supports a match if it lies about as far from it in both texts.
    std::ptrdiff_t support = 0;
    for (auto other = std::max<std::ptrdiff_t>(0, index - kReach);
         other < std::min(std::ssize(all), index + kReach + 1); ++other)
      support += all[other] >= 0 && std::abs(all[other] - all[index] - (other - index)) <= 3 ? 1 : 0;
    if (support < kMinSupport) matches[index] = -1;
  }
}

/// Times the script's words between two matches by what was heard between them. `from` and `to` are the matches' times.
void time_unmatched(std::span<Unit> units, std::span<const Unit> others, double from, double to, bool opens_line,
                    bool may_be_missing) {
  // A model misses or mangles a few words now and then, but seldom this many in a row.
  constexpr std::size_t kMinSkipped = 3;
  constexpr std::size_t kMinReplaced = 12;
  constexpr double kSecondsPerLetter = 0.07;
  const double length = spoken_length(units);
  const bool is_skipped = units.size() >= kMinSkipped && spoken_length(others) < length / 3;
  if (may_be_missing && (is_skipped || units.size() >= kMinReplaced)) {
    for (Unit& unit : units) {
      unit.word.start = unit.word.end = from;
      unit.is_missing = true;
    }
    return;
  }
  if (others.empty()) {
    const double seconds = std::clamp(to - from, 0.0, length * kSecondsPerLetter);
    return opens_line ? spread_between(units, std::max(from, to - seconds), std::max(from, to))
                      : spread_between(units, from, from + seconds);
  }
  // Where much more was said than the script has, its words are those next to the rest of their line.
  if (const std::size_t most = 2 * units.size() + 3; others.size() > most)
    others = opens_line ? others.last(units.size()) : others.first(units.size());
  spread_over(units, others);
}

/// Returns how many were matched.
std::size_t time_units(std::vector<Unit>& script, std::span<const Unit> heard, double start, double end,
                       bool may_be_missing) {
  std::vector<int> matches = match_units(script, heard);
  if (may_be_missing) drop_chance_matches(matches);
  std::size_t matched = 0;
  for (std::size_t first = 0, next_heard = 0; first < script.size();) {
    if (matches[first] >= 0) {
      const Word& word = heard[matches[first]].word;
      script[first].word = {std::move(script[first].word.text), word.start, word.end, word.probability};
      next_heard = matches[first++] + 1;
      ++matched;
      continue;
    }
    std::size_t last = first;
    while (last < script.size() && matches[last] < 0) ++last;
    const std::size_t heard_end = last < script.size() ? matches[last] : heard.size();
    const bool opens_line = first == 0 || script[first - 1].owner != script[first].owner;
    time_unmatched(std::span(script).subspan(first, last - first), heard.subspan(next_heard, heard_end - next_heard),
                   next_heard > 0 ? heard[next_heard - 1].word.end : start,
                   heard_end < heard.size() ? heard[heard_end].word.start : end, opens_line, may_be_missing);
    first = last;
  }
  return matched;
}

}  // namespace

TimedScript time_script(std::string_view script, std::span<const Segment> heard) {
  std::vector<Unit> units;
  std::istringstream lines{std::string(script)};
  int number = 0;
  for (std::string line; std::getline(lines, line);) append_units(' ' + with_single_spaces(line), ++number, units);
  if (units.empty()) return {};
  const std::size_t matched =
      time_units(units, heard_units(heard), 0, heard.empty() ? 0 : heard.back().end, /*may_be_missing=*/true);

  TimedScript timed{.agreement = static_cast<double>(matched) / static_cast<double>(units.size())};
  const Unit* previous = nullptr;
  auto spoken = heard.begin();
  for (const Unit& unit : units) {
    const Word& word = unit.word;
    const bool changes = previous == nullptr || previous->is_missing != unit.is_missing;
    if (unit.is_missing) {
      if (changes) timed.missing.push_back({.line = unit.owner, .time = word.start});
      timed.missing.back().text += changes ? trim(word.text) : word.text;
    } else {
      while (spoken != heard.end() && spoken + 1 != heard.end() && spoken->end <= word.start) ++spoken;
      if (changes || previous->owner != unit.owner)
        timed.segments.push_back({.start = word.start, .language = spoken != heard.end() ? spoken->language : ""});
      Segment& segment = timed.segments.back();
      segment.text += word.text;
      segment.end = word.end;
      segment.words.push_back(word);
    }
    previous = &unit;
  }
  return timed;
}

void retime_corrected(Segment& segment) {
  std::string heard_text;
  for (const Word& word : segment.words) heard_text += word.text;
  segment.text = ' ' + with_single_spaces(segment.text);
  if (with_single_spaces(heard_text) == segment.text.substr(1)) {
    segment.text = heard_text;
    return;
  }
  std::vector<Unit> units;
  append_units(segment.text, 0, units);
  time_units(units, heard_units({&segment, 1}), segment.start, segment.end, /*may_be_missing=*/false);
  segment.words.clear();
  for (Unit& unit : units) segment.words.push_back(std::move(unit.word));
}

}  // namespace hearth::speech
