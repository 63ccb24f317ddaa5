#include "serve/models/registered_models.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/atomic_file.h"
#include "base/environment.h"
#include "base/fail.h"
#include "formats/json_file.h"
#include "serve/log.h"

namespace hearth::serve {
namespace {

constexpr int kFormatVersion = 1;

std::filesystem::path registry_path() { return user_config_folder() / "hearth/models.json"; }

/// Reports each fault to `on_damage`, and goes on with what can be read.
std::map<std::string, hub::ModelId> read_registry(const std::function<void(const std::string&)>& on_damage) {
  // A service may have no home, and then has registered nothing.
  if (!environment_variable("XDG_CONFIG_HOME") && !environment_variable("HOME")) return {};
  const std::filesystem::path path = registry_path();
  if (std::error_code absent; !std::filesystem::exists(path, absent)) return {};

  nlohmann::json stored;
  try {
    stored = formats::read_json_object(path);
    if (formats::member(stored, "version") != kFormatVersion || !formats::member(stored, "models").is_object())
      fail("{}: is not version {} of the list of registered models", path.string(), kFormatVersion);
  } catch (const Error& error) {
    on_damage(error.what());
    return {};
  }
  std::map<std::string, hub::ModelId> models;
  for (const auto& [name, id] : stored["models"].items()) {
    if (const auto model = id.is_string() ? hub::parse_model_id(id.get<std::string>()) : std::nullopt) {
      models[name] = *model;
    } else {
      on_damage(std::format("{}: '{}' is {}, which is not a model on the hub", path.string(), name, id.dump()));
    }
  }
  return models;
}

}  // namespace

std::map<std::string, hub::ModelId> registered_models() {
  static WarningLog warnings;
  return read_registry([](const std::string& damage) { warnings.once(damage + "; those names are left out"); });
}

void register_model(const std::string& name, const std::optional<hub::ModelId>& model) {
  const std::filesystem::path path = registry_path();
  std::filesystem::create_directories(path.parent_path());
  // Another thread or server may be registering too.
  const FileDescriptor folder(::open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (::flock(folder.get(), LOCK_EX) != 0) fail_errno(path.parent_path(), "lock");

  nlohmann::json entries = nlohmann::json::object();
  // Writing a damaged list again would lose what could not be read.
  const auto refuse_damage = [](const std::string& damage) { fail("{}; mend or delete that file first", damage); };
  for (const auto& [each, id] : read_registry(refuse_damage)) entries[each] = id.text();
  entries.erase(name);
  if (model) entries[name] = model->text();
  AtomicFile file(path);
  file.write(nlohmann::json{{"version", kFormatVersion}, {"models", entries}}.dump(2) + '\n');
  file.commit();
}

}  // namespace hearth::serve
