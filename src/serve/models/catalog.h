#pragma once

#include <vector>

#include "serve/models/model.h"
#include "serve/settings.h"

namespace hearth::serve {

/// Turns the names in requests into models. A request can reach only what the server was started with, the model
/// folders and the hub's cache.
class Catalog {
 public:
  explicit Catalog(const Settings& settings);

  /// Refuses a name that it does not know, and a hub id that has not been pulled. An empty name is the default model
  /// of that kind.
  Model find(const std::string& name, hub::ModelKind default_kind = hub::ModelKind::speech) const;
  /// The same, but any hub id will do.
  Model find_to_pull(const std::string& name, hub::ModelKind default_kind = hub::ModelKind::speech) const;

  /// Those that are on disk, or with `all` also those that can be pulled by name. The defaults come first.
  std::vector<Model> list(bool all) const;
  const std::vector<Model>& startup_models() const { return startup_; }

 private:
  Model default_model(hub::ModelKind kind) const;
  std::optional<Model> find_in_folders(const std::string& name) const;

  std::vector<std::string> startup_names_;
  std::vector<Model> startup_;
  std::vector<std::filesystem::path> folders_;
};

}  // namespace hearth::serve
