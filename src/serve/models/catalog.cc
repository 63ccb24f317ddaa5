#include "serve/models/catalog.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"
#include "hub/inventory.h"
#include "hub/model_files.h"
#include "hub/settings.h"
#include "serve/models/registered_models.h"
#include "serve/refusal.h"

namespace hearth::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::array kSuggested = {"tiny",         "base",           "small",       "medium",
                                   "large-v3",     "large-v3-turbo", "parakeet",    "smollm2-135m",
                                   "smollm2-360m", "smollm2-1.7b",   "smolvlm-256m"};

Model named_on_hub(std::string_view name) { return Model::on_hub(hub::require_model_id(name)); }

fs::path tidy(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

Model at_path(const fs::path& path) { return {.name = tidy(path).filename(), .path = tidy(path)}; }

bool is_model(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path / hub::kConfigFile, absent) || hub::model_kind(path);
}

/// OpenAI's hosted models.
bool is_alias(const std::string& name) {
  const bool hosted_speech = name.find("transcribe") != std::string::npos || name.find("realtime") != std::string::npos;
  return name == "whisper-1" || (name.starts_with("gpt-") && hosted_speech);
}

[[noreturn]] void refuse_name(const std::string& name, std::string_view why) {
  refuse({404, "model_not_found", "model", name.substr(0, 200)}, "the model '{}' {}", name, why);
}

}  // namespace

Catalog::Catalog(const Settings& settings) : startup_names_(settings.models) {
  for (const std::string& name : startup_names_) {
    const std::optional<fs::path> path = hub::local_model(name);
    startup_.push_back(path                                  ? at_path(*path)
                       : name.starts_with(kRegisteredPrefix) ? find_to_pull(name)
                                                             : named_on_hub(name));
  }
  for (const fs::path& folder : settings.model_folders) {
    if (!fs::is_directory(folder)) fail<OptionError>("{}: is not a folder", folder.string());
    folders_.push_back(tidy(folder));
  }
  // A damaged list is reported at the start, and not only at some later request.
  registered_models();
}

std::optional<Model> Catalog::find_in_folders(const std::string& name) const {
  if (name.find('\0') != std::string::npos) return std::nullopt;
  std::vector<fs::path> folders = folders_;
  if (name.starts_with('/')) folders.push_back(tidy(hub::cache_root()));
  for (const fs::path& folder : folders) {
    // Nothing outside is even looked at. A link inside is the owner's doing, and the hub's cache is made of them.
    for (const fs::path& path : {tidy(folder / name), tidy(name)}) {
      std::error_code absent;
      if (!hub::stays_inside(path.lexically_relative(folder).string())) continue;
      if (fs::is_regular_file(path, absent) || is_model(path)) return at_path(path);
    }
  }
  return std::nullopt;
}

Model Catalog::default_model(hub::ModelKind kind) const {
  auto found = std::ranges::find(startup_, std::optional(kind), &Model::known_kind);
  // A model that is still being downloaded may turn out to be of this kind.
  if (found == startup_.end())
    found = std::ranges::find_if(startup_, [&](const Model& each) { return each.may_be(kind); });
  return found != startup_.end() ? *found
                                 : named_on_hub(kind == hub::ModelKind::speech ? "small" : hub::kDefaultLanguageModel);
}

Model Catalog::find_to_pull(const std::string& requested, hub::ModelKind default_kind) const {
  constexpr std::string_view kTag = ":latest";
  const std::string name = requested.substr(0, requested.size() - (requested.ends_with(kTag) ? kTag.size() : 0));
  if (name.empty()) return default_model(default_kind);
  if (is_alias(lower_case(name))) return default_model(hub::ModelKind::speech);
  for (std::size_t i = 0; i < startup_.size(); ++i) {
    if (name == startup_names_[i] || name == startup_[i].name || name == startup_[i].checkpoint()) return startup_[i];
  }
  if (name.starts_with(kRegisteredPrefix)) {
    if (const auto registered = registered_models(); registered.contains(name)) return {name, registered.at(name)};
  }
  if (auto model = find_in_folders(name)) return *model;
  constexpr std::size_t kLongestId = 200;
  if (const auto id = hub::parse_model_id(name); id && name.size() <= kLongestId) return Model::on_hub(*id);
  refuse_name(name, "is unknown: see /v1/models?show_all=true. A path must lie in a --model-dir");
}

Model Catalog::find(const std::string& name, hub::ModelKind default_kind) const {
  Model model = find_to_pull(name, default_kind);
  const bool is_bare_id = model.id && model.name == model.id->text();
  if (is_bare_id && std::ranges::count(startup_, model.name, &Model::name) == 0 && !model.size()) {
    refuse_name(name, "has not been pulled");
  }
  return model;
}

std::vector<Model> Catalog::list(bool all) const {
  std::vector<Model> models;
  const auto add = [&](Model model) {
    if (std::ranges::count(models, model.name, &Model::name) == 0) models.push_back(std::move(model));
  };
  for (const Model& model : startup_) add(model);
  if (startup_.empty()) add(find(""));
  for (const char* name : kSuggested) {
    if (Model model = named_on_hub(name); all || model.size()) add(std::move(model));
  }
  for (const auto& [name, id] : registered_models()) {
    if (Model model{name, id}; all || model.size()) add(std::move(model));
  }
  for (const hub::CachedModel& cached : hub::list_models()) {
    if (std::ranges::count(models, cached.id, &Model::id) == 0) add(Model::on_hub(cached.id));
  }
  for (const fs::path& folder : folders_) {
    std::error_code gone;
    std::vector<fs::path> paths(fs::directory_iterator(folder, gone), {});
    std::ranges::sort(paths);
    for (const fs::path& path : paths) {
      if (is_model(path)) add(at_path(path));
    }
  }
  return models;
}

}  // namespace hearth::serve
