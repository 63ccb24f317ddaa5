#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/model_types.h"

namespace hearth::hub {

// Which of a repository's files make up a model.

using formats::ModelKind;

inline const std::string kConfigFile = "config.json";

/// A repository's files, on the hub or in the cache.
struct FileSource {
  std::function<bool(const std::string&)> has;
  /// Where a file that it has can be read. Called only for the small files that name the others.
  std::function<std::filesystem::path(const std::string&)> open;
};

struct ModelFiles {
  /// The weights come last.
  std::vector<std::string> names;
  /// If the model is not whole: what it lacks, as in "config.json".
  std::optional<std::string> missing;
};

ModelFiles model_files(const FileSource& source);

/// The files among `names` that a ModelId's `file` stands for: that one last, and before it a GGUF model's other parts
/// and its projector.
ModelFiles files_of_choice(const std::set<std::string>& names, const std::string& choice);

/// The "model_type" in the config.json of a model's folder, or beside its safetensors file. Empty if there is none.
std::string model_type_name(const std::filesystem::path& path);

/// What a folder's config.json, or a file's first bytes, say that it is. Nothing for a model that Hearth does not run.
std::optional<ModelKind> model_kind(const std::filesystem::path& path);
bool sees_images(const std::filesystem::path& path);

}  // namespace hearth::hub
