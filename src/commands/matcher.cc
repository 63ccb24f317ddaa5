#include "commands/matcher.h"

#include <unordered_set>

namespace hearth::commands {

Matcher::Matcher(std::shared_ptr<const Network> network)
    : network_(std::move(network)), walk_(*network_), start_(state_of({Place()})) {
  if (start_.id < 0) return;
  std::erase_if(places_[start_.id],
                [&](Place place) { return network_->nodes[place.node].wildcard_target != Network::kReturn; });
}

Matcher::State Matcher::advance(State state, std::span<const Symbol> symbols) {
  const std::scoped_lock lock(mutex_);
  for (const Symbol& symbol : symbols) {
    if (state.id < 0) break;
    const std::uint64_t key =
        static_cast<std::uint64_t>(state.id) << 32 | symbol.code << 1 | (symbol.starts_word ? 1 : 0);
    if (const auto known = transitions_.find(key); known != transitions_.end()) {
      state = known->second;
      continue;
    }
    std::vector<Place> next;
    for (const Place place : places_[state.id])
      walk_.for_each_step(place, symbol, [&](Place to, const Network::Step* /*step*/) { next.push_back(to); });
    state = transitions_[key] = state_of(std::move(next));
  }
  return state;
}

bool Matcher::is_full() const {
  // About 16 MB.
  const std::scoped_lock lock(mutex_);
  return place_count_ + 5 * (transitions_.size() + walk_.stacks()) > 2'000'000;
}

Matcher::State Matcher::state_of(std::vector<Place> places) {
  std::unordered_set<std::uint64_t> seen;
  std::vector<Place> resting;
  while (!places.empty()) {
    const Place place = places.back();
    places.pop_back();
    if (walk_.can_rest(place)) resting.push_back(place);
    walk_.for_each_jump(place, [&](Place to, int /*label*/) {
      if (seen.insert(to.key()).second) places.push_back(to);
    });
  }
  if (resting.empty()) return {};
  std::ranges::sort(resting, {}, &Place::key);
  resting.erase(std::unique(resting.begin(), resting.end()), resting.end());

  std::uint64_t hash = 0;
  for (const Place place : resting) hash = (hash ^ place.key()) * 0x9E3779B97F4A7C15;
  for (auto [same, end] = by_hash_.equal_range(hash); same != end; ++same) {
    if (places_[same->second.id] == resting) return same->second;
  }
  const State state{static_cast<int>(places_.size()),
                    std::ranges::any_of(resting, [&](Place place) { return walk_.intent_at(place) >= 0; }),
                    std::ranges::all_of(resting, [](Place place) { return place.has_used_wildcard; })};
  place_count_ += resting.size();
  places_.push_back(std::move(resting));
  by_hash_.emplace(hash, state);
  return state;
}

}  // namespace hearth::commands
