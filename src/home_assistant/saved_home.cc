#include "home_assistant/saved_home.h"

#include <xxhash.h>

#include <format>
#include <nlohmann/json.hpp>

#include "base/atomic_file.h"
#include "base/environment.h"
#include "formats/text_file.h"
#include "hearth/error.h"

namespace hearth::home_assistant {
namespace {

constexpr int kSavedHomeVersion = 1;

std::filesystem::path saved_path(const std::string& url) {
  return hearth_cache_folder() / "homes" / std::format("{:016x}.json", XXH3_64bits(url.data(), url.size()));
}

nlohmann::json to_json(const std::vector<commands::Home::Thing>& things) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [name, aliases, domain] : things) {
    list.push_back({{"name", name}, {"aliases", aliases}});
    if (!domain.empty()) list.back()["domain"] = domain;
  }
  return list;
}

}  // namespace

std::optional<commands::Home> read_saved_home(const std::string& url) try {
  const commands::Entry file = commands::parse_json(formats::read_text(saved_path(url)), saved_path(url));
  if (file.required("version").integer() != kSavedHomeVersion) return std::nullopt;
  return commands::home_from(file.required("home"));
} catch (const Error&) {
  return std::nullopt;
}

void save_home(const std::string& url, const commands::Home& home) {
  const nlohmann::json saved = {{"language", home.language},
                                {"floors", to_json(home.floors)},
                                {"areas", to_json(home.areas)},
                                {"entities", to_json(home.entities)},
                                {"triggers", home.triggers}};
  std::filesystem::create_directories(saved_path(url).parent_path());
  AtomicFile file(saved_path(url));
  file.write(nlohmann::json{{"version", kSavedHomeVersion}, {"home", saved}}.dump());
  file.commit();
}

}  // namespace hearth::home_assistant
