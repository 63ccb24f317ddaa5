#include "hub/inventory.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/fail.h"
#include "formats/language/gguf_names.h"
#include "hub/model_files.h"
#include "hub/settings.h"

namespace hearth::hub {
namespace {

std::set<std::string> single_file_names(const CachedRepository& repository) {
  std::set<std::string> names;
  for (const auto& snapshot : repository.snapshots()) {
    for (const auto& file : files_below(snapshot)) {
      if (file.extension() == ".bin" || file.extension() == ".gguf") names.insert(file.lexically_relative(snapshot));
    }
  }
  return names;
}

std::string name_in_snapshot(const CachedRepository& repository, const std::filesystem::path& file) {
  const std::string below = file.lexically_relative(repository.folder() / "snapshots");
  return below.substr(below.find('/') + 1);
}

/// A GGUF file that one of Ollama's or Lemonade's names stands for is listed under that name.
CachedModel under_short_name(const CachedRepository& repository, CachedModel model) {
  const ModelId id{repository.id(), formats::quantisation_in_name(model.id.file)};
  if (id.file.empty() || display_name(id) == id.text()) return model;
  if (const auto named = repository.find(id.file); named && named->path == model.path) model.id = id;
  return model;
}

}  // namespace

std::vector<CachedModel> list_models() {
  std::vector<CachedModel> models;
  for (const CachedRepository& repository : CachedRepository::all()) {
    if (auto model = repository.find(""); model && model_kind(model->path)) {
      models.push_back(std::move(*model));
    }
    for (const std::string& name : single_file_names(repository)) {
      if (auto model = repository.find(name); model && model_kind(model->path))
        models.push_back(under_short_name(repository, std::move(*model)));
    }
  }
  std::ranges::sort(models, {}, [](const CachedModel& model) { return model.id.text(); });
  return models;
}

void remove_model(const ModelId& model) {
  const CachedRepository repository(model.repository);
  const std::optional<CachedModel> cached = model.is_gguf() ? repository.find(model.file) : std::nullopt;
  bool removed = false;
  for (const std::string& part : formats::gguf_parts(cached ? name_in_snapshot(repository, cached->path) : model.file))
    removed |= repository.remove(part);
  if (!removed) fail("{}: not in the cache at {}", model.text(), cache_root().string());
  // A projector goes with the last of the models that share it.
  const std::set<std::string> left = single_file_names(repository);
  if (!model.is_gguf() || !std::ranges::all_of(left, formats::is_projector_name)) return;
  for (const std::string& projector : left) repository.remove(projector);
}

}  // namespace hearth::hub
