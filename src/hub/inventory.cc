#include "hub/inventory.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/fail.h"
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

}  // namespace

std::vector<CachedModel> list_models() {
  std::vector<CachedModel> models;
  for (const CachedRepository& repository : CachedRepository::all()) {
    if (auto model = repository.find(""); model && model_kind(model->path)) {
      models.push_back(std::move(*model));
    }
    for (const std::string& name : single_file_names(repository)) {
      if (auto model = repository.find(name); model && model_kind(model->path)) models.push_back(std::move(*model));
    }
  }
  std::ranges::sort(models, {}, [](const CachedModel& model) { return model.id.text(); });
  return models;
}

void remove_model(const ModelId& model) {
  if (!CachedRepository(model.repository).remove(model.file)) {
    fail("{}: not in the cache at {}", model.text(), cache_root().string());
  }
}

}  // namespace hearth::hub
