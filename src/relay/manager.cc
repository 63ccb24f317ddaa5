#include "relay/manager.h"

#include <unistd.h>

#include "base/fail.h"
#include "base/machine.h"
#include "hub/pull.h"
#include "relay/encoder_cache.h"
#include "relay/runtime.h"

namespace hearth::relay {

Manager::Manager(const Settings& settings, std::function<void(const std::string&)> on_death)
    : catalog_(Catalog::read(settings.backends_file)),
      allows_unverified_(settings.allows_unverified),
      on_death_(std::move(on_death)) {
  for (const std::string& given : settings.binaries) {
    const std::size_t equals = given.find('=');
    if (equals == std::string::npos) fail<OptionError>("--backend-binary takes NAME=PATH, not '{}'", given);
    const std::filesystem::path path = given.substr(equals + 1);
    if (::access(path.c_str(), X_OK) != 0 || std::filesystem::is_directory(path))
      fail<OptionError>("--backend-binary: '{}' is not a program", path.string());
    binaries_[backend(given.substr(0, equals)).name] = std::filesystem::absolute(path);
  }
  for (const auto& [name, each] : backends()) {
    if (each.exclusive) seats_[name] = std::make_shared<Seat>();
  }
}

const Backend& Manager::backend(const std::string& name) const {
  if (const auto found = backends().find(name); found != backends().end()) return found->second;
  std::string names;
  for (const auto& [known, each] : backends()) names += (names.empty() ? "" : ", ") + known;
  fail<OptionError>("there is no back end '{}', only {}", name, names);
}

bool Manager::is_installed(const std::string& name) const {
  return has_own_binary(name) || installed_server(backend(name));
}

std::filesystem::path Manager::install(const std::string& name, bool again,
                                       const hub::DownloadCallback& on_download) const {
  return has_own_binary(name) ? binaries_.at(name)
                              : install_server(backend(name), {allows_unverified_, again, on_download});
}

std::unique_ptr<ManagedWhisper> Manager::prepare(const std::string& name, const std::optional<hub::ModelId>& id,
                                                 const std::filesystem::path& path, int threads,
                                                 const hub::DownloadCallback& on_download) const {
  const Backend& chosen = backend(name);
  if (chosen.is_llama()) fail<OptionError>("{} runs only language models", name);
  const std::optional<GgmlModel> model = id ? catalog_.model(*id) : std::nullopt;
  const std::string label = id ? id->text() : path.string();
  if (!model && path.extension() != ".bin")
    fail<OptionError>("the {} back end reads only ggml files, and none is known for {}", name, label);
  if (chosen.needs_encoder_cache && !(model && model->encoder_cache))
    fail<OptionError>("the {} back end needs a compiled encoder, and none is known for {}", name, label);

  const std::filesystem::path program = install(name, false, on_download);
  const Child::Options child = child_options(chosen, program);
  ManagedWhisper::Launch launch{
      .command = {program, "-t", std::to_string(threads > 0 ? threads : default_thread_count())},
      .checkpoint = model ? hub::pull_model(model->checkpoint, hub::Reuse::if_intact, on_download) : path,
      .seat = chosen.exclusive ? seats_.at(name) : std::make_shared<Seat>(),
      .child = child};
  launch.command.insert(launch.command.end(), chosen.arguments.begin(), chosen.arguments.end());
  if (chosen.needs_encoder_cache) {
    launch.encoder_cache = model->encoder_cache;
    place_encoder_cache(*launch.encoder_cache, launch.checkpoint, on_download);
  }
  return std::make_unique<ManagedWhisper>(std::move(launch));
}

ManagedLlama::Launch Manager::prepare_llama(const std::string& name, int threads,
                                            const hub::DownloadCallback& on_download) const {
  const Backend& chosen = backend(name);
  const std::filesystem::path program = install(name, false, on_download);
  ManagedLlama::Launch launch{
      .command = {program, "-t", std::to_string(threads > 0 ? threads : default_thread_count())},
      .child = child_options(chosen, program)};
  if (chosen.kind == "cpu") {
    launch.command.insert(launch.command.end(), {"--device", "none"});
  } else {
    require_llama_gpu(program, launch.child.library_folder);
  }
  launch.command.insert(launch.command.end(), chosen.arguments.begin(), chosen.arguments.end());
  return launch;
}

Child::Options Manager::child_options(const Backend& backend, const std::filesystem::path& program) const {
  // An operator's own build knows where its libraries are, and may be made for another version of them.
  if (!backend.runtime || has_own_binary(backend.name)) return {on_death_};
  return {on_death_, find_runtime(*backend.runtime, backend.name, program.parent_path())};
}

}  // namespace hearth::relay
