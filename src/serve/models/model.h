#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "formats/language/summary.h"
#include "hub/model_files.h"
#include "hub/model_name.h"
#include "hub/pull.h"

namespace hearth::serve {

/// A model that requests may use, whether or not it is downloaded or loaded.
struct Model {
  /// Lemonade's name where it has one.
  static Model on_hub(const hub::ModelId& id);

  /// The same for all names of one model.
  std::string checkpoint() const { return id ? id->text() : path.string(); }
  /// From its config.json, or until that has been downloaded from its short name. Null if neither tells.
  const formats::ModelType* type() const;
  /// Nothing for a repository that has no short name and has yet to be downloaded.
  std::optional<hub::ModelKind> known_kind() const;
  /// For listings, which must name one: an unknown kind counts as speech.
  hub::ModelKind kind() const { return known_kind().value_or(hub::ModelKind::speech); }
  bool may_be(hub::ModelKind wanted) const { return known_kind().value_or(wanted) == wanted; }
  /// From its files. Until they have been downloaded, only the default vision model is known to see images.
  bool sees_images() const;
  bool is_gguf() const;
  /// Of a language model. Empty until it has been downloaded.
  formats::LanguageSummary summary() const;
  std::chrono::system_clock::time_point modified() const;
  /// Bytes on disk. Nothing if it has yet to be downloaded.
  std::optional<std::uint64_t> size() const;
  /// Its folder or file, downloaded first if need be. A failure is a Refusal.
  std::filesystem::path fetch(hub::Reuse reuse, const hub::DownloadCallback& on_download) const;

  std::string name;
  std::optional<hub::ModelId> id;
  /// Only for a model that is not on the hub.
  std::filesystem::path path;
};

[[noreturn]] void refuse_kind(const Model& model, hub::ModelKind wanted);

/// Whether the client that work is for has gone. It may be empty.
using HasLeft = std::function<bool()>;

/// Passes on each file's start and end, and between them ten reports a second.
hub::DownloadCallback throttled(hub::DownloadCallback report);

}  // namespace hearth::serve
