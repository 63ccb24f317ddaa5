#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "hub/model_name.h"

namespace hearth::hub {

/// A model that is whole in the cache.
struct CachedModel {
  ModelId id;
  /// The snapshot's folder, or the one file.
  std::filesystem::path path;
  std::vector<std::filesystem::path> files;
};

/// One repository's folder in the cache that all of the hub's clients share:
///
///   blobs/DIGEST             a file's content
///   snapshots/COMMIT/NAME    a link to its blob; Lemonade puts the file itself here
///   refs/main                the commit that was last downloaded
class CachedRepository {
 public:
  explicit CachedRepository(std::string id);
  static std::vector<CachedRepository> all();

  const std::string& id() const { return id_; }
  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path blob(const std::string& digest) const { return folder_ / "blobs" / digest; }
  std::filesystem::path snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }

  /// The main branch's snapshot, then the others from the newest on. Those of other branches are left out.
  std::vector<std::filesystem::path> snapshots() const;
  /// The repository's model, or with a `file` that file, from the first snapshot that holds all of it.
  std::optional<CachedModel> find(const std::string& file) const;

  /// Makes the folders that a blob needs and waits for its lock, which lasts as long as the descriptor.
  FileDescriptor lock_blob(const std::string& digest) const;
  /// Points a snapshot's file at a blob, in one step. The caller holds the blob's lock.
  void link(const std::filesystem::path& file, const std::string& digest) const;
  void set_main(const std::string& commit) const;

  /// Removes one file from every snapshot, or with an empty name everything. False if there was nothing to remove.
  bool remove(const std::string& file) const;

 private:
  std::string id_;
  std::filesystem::path folder_;
};

/// Whether a snapshot has this file, and no client is still writing it.
bool is_finished(const std::filesystem::path& snapshot, const std::string& name);

/// The digest in the name of the blob that a snapshot's file links to. Lemonade's files have none.
std::optional<std::string> recorded_digest(const std::filesystem::path& file);

/// Every file and link below a folder, which need not exist.
std::vector<std::filesystem::path> files_below(const std::filesystem::path& folder);

}  // namespace hearth::hub
