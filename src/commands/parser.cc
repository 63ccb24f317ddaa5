#include "commands/parser.h"

#include <set>
#include <unordered_set>
#include <utility>

#include "commands/walk.h"

namespace hearth::commands {
namespace {

/// A Viterbi search over the places in a network.
class SentenceParser {
 public:
  explicit SentenceParser(const Network& network) : network_(network), walk_(network) {}

  std::vector<Parse> run(std::span<const Symbol> text) && {
    std::vector<Item> items = with_jumps({Item()}, 0);
    for (int at = 0; at < std::ssize(text); ++at) {
      std::vector<Item> next;
      for (const Item& item : items) {
        walk_.for_each_step(item.place, text[at], [&](Place to, const Network::Step* step) {
          // Of "ferme" and "fermé", the one that was heard wins.
          const int cost = step == nullptr ? kWildcardCost : step->is_accented != text[at].is_accented ? 1 : 0;
          next.push_back({to, item.cost + cost, item.note});
        });
      }
      items = with_jumps(std::move(next), at + 1);
    }

    std::ranges::stable_sort(items, {}, &Item::cost);
    std::vector<Parse> parses;
    std::set<int> blocks;
    for (const Item& item : items) {
      const int block = walk_.intent_at(item.place);
      if (block >= 0 && blocks.insert(block).second) parses.push_back(trace(item, network_.intents[block]));
    }
    return parses;
  }

 private:
  static constexpr int kWildcardCost = 1000;

  struct Item {
    Place place;
    int cost = 0;
    /// The last note on the way here.
    int note = -1;
  };
  struct Note {
    int previous;
    int label;
    /// The symbols that were read by then.
    int at;
  };

  /// The cheapest items go first, so the first way to a place is the best.
  std::vector<Item> with_jumps(std::vector<Item> pending, int at) {
    std::ranges::stable_sort(pending, std::greater(), &Item::cost);
    std::vector<Item> resting;
    seen_.clear();
    while (!pending.empty()) {
      const Item item = pending.back();
      pending.pop_back();
      if (!seen_.insert(item.place.key()).second) continue;
      if (walk_.can_rest(item.place)) resting.push_back(item);
      walk_.for_each_jump(item.place, [&](Place to, int label) {
        pending.push_back({to, item.cost, label == Network::kNoLabel ? item.note : static_cast<int>(notes_.size())});
        if (label != Network::kNoLabel) notes_.push_back({item.note, label, at});
      });
    }
    return resting;
  }

  Parse trace(const Item& last, const Network::Intent& intent) const {
    std::vector<Note> notes;
    for (int index = last.note; index >= 0; index = notes_[index].previous) notes.push_back(notes_[index]);
    Parse result{.meaning = {intent.name, intent.fixed_slots}};
    std::vector<std::string> open_slots;
    int first = 0;
    for (auto note = notes.rbegin(); note != notes.rend(); ++note) {
      using Kind = Network::Label::Kind;
      const auto& [kind, text] = network_.labels[note->label];
      if (kind == Kind::slot) open_slots.push_back(text);
      if (kind == Kind::value || kind == Kind::wildcard) {
        result.meaning.slots[open_slots.back()] = text;
        open_slots.pop_back();
      }
      if (kind == Kind::wildcard) result.wildcard_symbols += note->at - first;
      if (kind == Kind::text || kind == Kind::wildcard)
        result.pieces.push_back({std::exchange(first, note->at), note->at, text, kind == Kind::wildcard,
                                 kind == Kind::wildcard || !open_slots.empty()});
    }
    return result;
  }

  const Network& network_;
  Walk walk_;
  std::vector<Note> notes_;
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace

std::vector<Parse> parse(const Network& network, std::span<const Symbol> text) {
  if (text.empty()) return {};
  return SentenceParser(network).run(text);
}

}  // namespace hearth::commands
