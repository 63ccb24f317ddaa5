#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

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
  /// By its files, or until it has been downloaded by its name.
  hub::ModelKind kind() const;
  /// By its files. Until it has been downloaded, that is known only of the usual one.
  bool sees_images() const;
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

hub::DownloadCallback stop_download_when(HasLeft has_left);
/// Passes on each file's start and end, and between them ten reports a second.
hub::DownloadCallback throttled(hub::DownloadCallback report);

}  // namespace hearth::serve
