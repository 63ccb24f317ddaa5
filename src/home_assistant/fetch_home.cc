#include "home_assistant/fetch_home.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "base/text.h"
#include "commands/folding.h"
#include "commands/limits.h"
#include "commands/sentences.h"
#include "formats/json_file.h"

namespace hearth::home_assistant {
namespace {

using commands::Home;
using formats::member;
using nlohmann::json;

std::string text_of(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }

class HomeFetcher {
 public:
  explicit HomeFetcher(Connection& connection) : connection_(connection) {}

  FetchedHome run() && {
    const json states = connection_.call({{"type", "get_states"}});
    add_entities(states);
    for (const json& area : connection_.call({{"type", "config/area_registry/list"}}))
      add_thing(result_.home.areas, text_of(member(area, "name")), area);
    for (const json& floor : if_known({{"type", "config/floor_registry/list"}}))
      add_thing(result_.home.floors, text_of(member(floor, "name")), floor);
    add_triggers(member(if_known({{"type", "conversation/sentences/list"}}), "trigger_sentences"));
    for (const json& state : states) {
      const std::string id = text_of(member(state, "entity_id"));
      if (id.starts_with("automation.") || id.starts_with("script."))
        add_answers(if_known({{"type", id.substr(0, id.find('.')) + "/config"}, {"entity_id", id}}), 0);
    }
    result_.home.triggers.assign(triggers_.begin(), triggers_.end());
    result_.home.language = text_of(member(if_known({{"type", "get_config"}}), "language"));
    return std::move(result_);
  }

 private:
  /// Null where this Home Assistant lacks the command or the integration.
  json if_known(json command) try { return connection_.call(std::move(command)); } catch (const Refused&) {
    return nullptr;
  }

  void add_entities(const json& states) {
    std::map<std::string, std::string> friendly_names;
    for (const json& state : states)
      friendly_names[text_of(member(state, "entity_id"))] =
          text_of(member(member(state, "attributes"), "friendly_name"));
    const json exposure = connection_.call({{"type", "homeassistant/expose_entity/list"}});
    std::vector<std::string> ids;
    for (const auto& entity : member(exposure, "exposed_entities").items()) {
      if (member(entity.value(), "conversation") == true) ids.push_back(entity.key());
    }
    const json entries = connection_.call({{"type", "config/entity_registry/get_entries"}, {"entity_ids", ids}});
    // Newer versions know an entity by its aliases alone, among which a null stands for its own name.
    const auto lists_own_name = [](const json& entry) {
      return std::ranges::count(member(entry, "aliases"), json()) > 0;
    };
    const bool needs_null_alias = std::ranges::any_of(entries, lists_own_name);
    for (const std::string& id : ids) {
      const json& entry = member(entries, id);
      if (!member(entry, "disabled_by").is_null() || (entry.is_null() && !friendly_names.contains(id))) continue;
      const std::size_t dot = id.find('.');
      std::string name = friendly_names[id];
      for (const std::string& other : {text_of(member(entry, "name")), text_of(member(entry, "original_name")),
                                       replaced(id.substr(dot + 1), "_", " ")}) {
        if (name.empty()) name = other;
      }
      if (needs_null_alias && !member(entry, "aliases").empty() && !lists_own_name(entry)) name.clear();
      add_thing(result_.home.entities, name, entry, id.substr(0, dot));
    }
  }

  void add_thing(std::vector<Home::Thing>& things, const std::string& name, const json& entry,
                 std::string domain = "") {
    std::vector<std::string> names = {name};
    for (const json& alias : member(entry, "aliases")) names.push_back(text_of(alias));
    for (std::string& each : names) each = with_single_spaces(each);
    std::erase_if(names, [&](const std::string& each) {
      const bool is_too_long = each.size() > commands::kMaxNameBytes;
      if (is_too_long) result_.omissions.push_back(std::format("a name of {} bytes is past the limit", each.size()));
      return is_too_long || commands::fold(each).empty();
    });
    if (!names.empty()) things.push_back({names[0], {names.begin() + 1, names.end()}, std::move(domain)});
  }

  void add_triggers(const json& sentences) {
    for (const json& sentence : sentences) {
      const std::string text = trim(text_of(sentence));
      try {
        commands::parse_trigger(text, "a sentence trigger");
        if (!text.empty()) triggers_.insert(text);
      } catch (const OptionError& error) {
        result_.omissions.emplace_back(error.what());
      }
    }
  }

  /// An action may be at any depth of choices, loops and sequences.
  void add_answers(const json& config, int depth) {
    if (!config.is_structured() || depth > commands::kMaxNesting) return;
    for (const char* key : {"action", "service"}) {
      if (member(config, key) != "assist_satellite.ask_question") continue;
      for (const json& answer : member(member(config, "data"), "answers")) add_triggers(member(answer, "sentences"));
    }
    for (const json& part : config) add_answers(part, depth + 1);
  }

  Connection& connection_;
  FetchedHome result_;
  std::set<std::string> triggers_;
};

}  // namespace

FetchedHome fetch_home(Connection& connection) { return HomeFetcher(connection).run(); }

void subscribe_to_changes(Connection& connection) {
  for (const char* event :
       {"entity_registry_updated", "device_registry_updated", "area_registry_updated", "floor_registry_updated",
        "automation_reloaded", "core_config_updated", "homeassistant_started"}) {
    try {
      connection.call({{"type", "subscribe_events"}, {"event_type", event}});
    } catch (const Refused&) {
      return;  // Polling finds the changes all the same.
    }
  }
}

}  // namespace hearth::home_assistant
