#include "commands/home.h"

#include <format>

#include "base/text.h"
#include "commands/folding.h"
#include "commands/limits.h"
#include "commands/sentences.h"

namespace hearth::commands {
namespace {

class HomeReader {
 public:
  std::vector<Home::Thing> things(const Entry& list, bool are_entities) {
    std::vector<Home::Thing> all;
    for (const Entry& item : list.items()) {
      if (item.kind == Entry::Kind::text && !are_entities) {
        all.push_back({name(item)});
        continue;
      }
      // Sentences do not depend on where a thing is, so `area` and `floor` are only allowed.
      are_entities ? item.allow_keys({"name", "aliases", "domain", "area", "floor", "id", "entity_id", "device_class"})
                   : item.allow_keys({"name", "aliases", "floor", "id"});
      Home::Thing& thing = all.emplace_back(name(item.required("name")));
      const Entry& aliases = item["aliases"];
      if (aliases.kind == Entry::Kind::text) {
        thing.aliases = {name(aliases)};
      } else {
        for (const Entry& alias : aliases.items()) thing.aliases.push_back(name(alias));
      }
      if (are_entities) thing.domain = domain(item.required("domain"));
    }
    return all;
  }

 private:
  std::string name(const Entry& entry) {
    if (++count_ > kMaxNames) entry.refuse(std::format("the home has more than the limit of {} names", kMaxNames));
    if (entry.text().size() > kMaxNameBytes)
      entry.refuse(std::format("a name is longer than the limit of {} bytes", kMaxNameBytes));
    if (fold(entry.text()).empty()) entry.refuse(std::format("the name '{}' has no letter or digit", entry.text()));
    return with_single_spaces(entry.text());
  }

  static std::string domain(const Entry& entry) {
    const std::string text = trim(entry.text());
    if (text.empty() || text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != text.npos)
      entry.refuse(std::format("'{}' is not a domain, such as light or media_player", text));
    return text;
  }

  std::size_t count_ = 0;
};

}  // namespace

std::vector<std::string> Home::names() const {
  std::vector<std::string> all;
  for (const std::vector<Thing>* things : {&entities, &areas, &floors}) {
    for (const Thing& thing : *things) {
      all.push_back(thing.name);
      all.insert(all.end(), thing.aliases.begin(), thing.aliases.end());
    }
  }
  return all;
}

Home home_from(const Entry& file) {
  if (file.is_null()) file.refuse("is empty: a home has floors, areas and entities");
  file.allow_keys({"floors", "areas", "entities", "triggers", "language"});
  HomeReader reader;
  Home home{reader.things(file["floors"], /*are_entities=*/false), reader.things(file["areas"], /*are_entities=*/false),
            reader.things(file["entities"], /*are_entities=*/true)};
  for (const Entry& trigger : file["triggers"].items()) {
    parse_trigger(trigger.text(), trigger.origin());
    home.triggers.push_back(trigger.text());
  }
  if (!file["language"].is_null()) home.language = file["language"].text();
  return home;
}

}  // namespace hearth::commands
