#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hearth::formats {

enum class ModelKind { speech, language };

/// The code in api/ that loads a model.
enum class Loader { whisper, parakeet, language_model };

/// One of the files that a model has besides its config.json and its weights.
struct ModelFile {
  std::string_view name;
  bool required = false;
  /// A file that will do in its place.
  std::string_view alternative;
};

struct ModelType {
  /// The "model_type" in a config.json.
  std::string_view name;
  ModelKind kind;
  Loader loader;
  std::span<const ModelFile> files;
  /// A language model's decoder, by its name in GGUF. Empty if the config's "text_config" names it.
  std::string_view decoder;
};

/// Null for a type that Hearth does not run.
const ModelType* find_model_type(std::string_view name);

/// The names of all types, or of one kind's, for an error message: "a, b or c".
std::string model_type_names(std::optional<ModelKind> kind = {});

}  // namespace hearth::formats
