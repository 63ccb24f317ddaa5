#include "serve/models/registered_models.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/atomic_file.h"
#include "base/environment.h"
#include "base/fail.h"
#include "formats/json_file.h"

namespace hearth::serve {
namespace {

constexpr int kFormatVersion = 1;

std::filesystem::path registry_path() { return user_config_folder() / "hearth/models.json"; }

}  // namespace

std::map<std::string, hub::ModelId> registered_models() {
  // A service may have no home, and then has registered nothing.
  if (!environment_variable("XDG_CONFIG_HOME") && !environment_variable("HOME")) return {};
  const std::filesystem::path path = registry_path();
  if (std::error_code absent; !std::filesystem::exists(path, absent)) return {};

  const nlohmann::json stored = formats::read_json_object(path);
  const nlohmann::json& entries = formats::member(stored, "models");
  if (formats::member(stored, "version") != kFormatVersion || !entries.is_object()) {
    fail("{}: is not version {} of the list of registered models", path.string(), kFormatVersion);
  }
  std::map<std::string, hub::ModelId> models;
  for (const auto& [name, id] : entries.items()) {
    const auto model = id.is_string() ? hub::parse_model_id(id.get<std::string>()) : std::nullopt;
    if (!model) fail("{}: '{}' is {}, which is not a model on the hub", path.string(), name, id.dump());
    models[name] = *model;
  }
  return models;
}

void register_model(const std::string& name, const std::optional<hub::ModelId>& model) {
  const std::filesystem::path path = registry_path();
  std::filesystem::create_directories(path.parent_path());
  // Another thread or server may be registering too.
  const FileDescriptor folder(::open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (::flock(folder.get(), LOCK_EX) != 0) fail_errno(path.parent_path(), "lock");

  nlohmann::json entries = nlohmann::json::object();
  for (const auto& [each, id] : registered_models()) entries[each] = id.text();
  entries.erase(name);
  if (model) entries[name] = model->text();
  AtomicFile file(path);
  file.write(nlohmann::json{{"version", kFormatVersion}, {"models", entries}}.dump(2) + '\n');
  file.commit();
}

}  // namespace hearth::serve
