#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "formats/model_types.h"

namespace hearth::hub {

/// A model on the hub: a whole repository, or one file in it.
struct ModelId {
  std::string repository;
  /// Empty for a whole repository. A quantisation, such as "Q4_K_M", stands for the GGUF file that has it in its name.
  std::string file;

  /// "org/repo" or "org/repo:file".
  std::string text() const { return file.empty() ? repository : repository + ':' + file; }
  bool is_gguf() const;
  bool operator==(const ModelId&) const = default;
};

constexpr const char* kDefaultLanguageModel = "smollm2-1.7b";
constexpr const char* kDefaultVisionModel = "smolvlm-256m";

/// The model that a short name or an id stands for. Looks at neither the disk nor the network.
std::optional<ModelId> parse_model_id(std::string_view name);

/// The same, but fails with a message that lists the forms a name can take.
ModelId require_model_id(std::string_view name);

/// The model's short name if it has one, else its id.
std::string display_name(const ModelId& model);

/// The type of a model that has a short name. Null for any other.
const formats::ModelType* listed_type(const ModelId& model);

/// The folder or file that `name` means, if it means one. Fails if it can only be a path and nothing is there.
std::optional<std::filesystem::path> local_model(const std::string& name);

/// Whether appending `path` to a folder names something inside that folder.
bool stays_inside(std::string_view path);

}  // namespace hearth::hub
