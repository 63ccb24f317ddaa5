#include "relay/catalog.h"

#include <fstream>
#include <set>

#include "base/embed.h"
#include "base/fail.h"
#include "base/machine.h"
#include "base/text.h"
#include "formats/json_file.h"

HEARTH_EMBED(built_in_backends, HEARTH_BACKENDS_FILE);

namespace hearth::relay {
namespace {

using formats::value_or;

bool has_hardware(const Asset& asset) {
  const auto has_line = [&](const std::filesystem::path& path) {
    if (asset.needs_line.empty()) return true;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with(asset.needs_line)) return true;
    }
    return false;
  };
  return asset.needs_file.empty() || std::ranges::any_of(matching_paths(asset.needs_file), has_line);
}

/// It becomes part of a path.
std::string plain_name(const std::string& name) {
  if (name.empty() || name == "." || name.find_first_of("/\\") != std::string::npos ||
      name.find("..") != std::string::npos) {
    fail("the name '{}' is empty, or has '/', '\\' or '..'", name);
  }
  return name;
}

Asset read_asset(const nlohmann::json& entry) {
  const auto text = [&](const char* key) { return value_or<std::string>(entry, key, ""); };
  Asset asset{entry.at("platform"), plain_name(entry.at("name")), lower_case(text("sha256")), text("needs_file"),
              text("needs_line")};
  if (!asset.sha256.empty() && !is_hex(asset.sha256, 64)) fail("'{}' is not a SHA-256", asset.sha256);
  return asset;
}

Backend read_backend(const std::string& name, const nlohmann::json& entry, const std::string& api) {
  Backend backend{plain_name(name),
                  entry.at("kind"),
                  value_or(entry, "api", api),
                  entry.at("repository"),
                  plain_name(entry.at("release")),
                  value_or(entry, "exclusive", false),
                  value_or(entry, "needs_encoder_cache", false),
                  value_or(entry, "arguments", std::vector<std::string>())};
  for (const nlohmann::json& asset : entry.at("assets")) backend.assets.push_back(read_asset(asset));
  if (entry.contains("runtime")) {
    const nlohmann::json& runtime = entry.at("runtime");
    backend.runtime = {runtime.at("name"), plain_name(runtime.at("library")),
                       value_or<std::string>(runtime, "root_variable", ""),
                       value_or(runtime, "folders", std::vector<std::string>())};
  }
  return backend;
}

hub::ModelId file_on_hub(const std::string& text) {
  hub::ModelId id = hub::require_model_id(text);
  plain_name(id.file);
  return id;
}

Catalog catalog_of(const nlohmann::json& data) {
  if (data.at("version") != 1) fail("its version is {}, and this Hearth reads version 1", data.at("version").dump());
  Catalog catalog;
  for (const auto& [name, entry] : data.at("backends").items())
    catalog.backends[name] = read_backend(name, entry, data.at("api"));
  for (const auto& [name, entry] : data.at("models").items()) {
    GgmlModel& model = catalog.models[name] = {file_on_hub(entry.at("checkpoint"))};
    if (entry.contains("encoder_cache")) model.encoder_cache = file_on_hub(entry.at("encoder_cache"));
  }
  return catalog;
}

}  // namespace

const Asset& Backend::asset() const {
  const std::string platform = "linux-" + architecture();
  std::set<std::string> platforms;
  for (const Asset& each : assets) {
    if (each.platform == platform && has_hardware(each)) return each;
    platforms.insert(each.platform);
  }
  if (assets.empty())
    fail<OptionError>("no build is known for {0}; --backend-binary {0}=PATH names one of your own", name);
  if (platforms.contains(platform))
    fail<OptionError>("no device that {}'s {} builds support was found", repository, name);
  std::string list;
  for (const std::string& each : platforms) list += (list.empty() ? "" : " and ") + each;
  fail<OptionError>("{} publishes its {} build only for {}; --backend-binary {}=PATH names a build of your own",
                    repository, name, list, name);
}

Catalog Catalog::read(const std::filesystem::path& overrides) {
  nlohmann::json data = nlohmann::json::parse(built_in_backends());
  if (!overrides.empty()) data.merge_patch(formats::read_json_object(overrides));
  try {
    return catalog_of(data);
  } catch (const std::exception& error) {
    fail<OptionError>("{}: {}", overrides.string(), error.what());
  }
}

std::optional<GgmlModel> Catalog::model(const hub::ModelId& id) const {
  for (const auto& [name, model] : models) {
    if (name == id.text() || model.checkpoint == id) return model;
  }
  return id.file.empty() ? std::nullopt : std::optional(GgmlModel{id});
}

}  // namespace hearth::relay
