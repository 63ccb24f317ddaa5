#include "hub/cached_repository.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "base/atomic_file.h"
#include "base/fail.h"
#include "base/mapping.h"
#include "base/text.h"
#include "hub/digest.h"
#include "hub/model_files.h"
#include "hub/settings.h"

namespace hearth::hub {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderPrefix = "models--";
constexpr std::string_view kSlash = "--";

std::string folder_name(std::string id) { return std::string(kFolderPrefix) + id.replace(id.find('/'), 1, kSlash); }

std::vector<fs::path> folders_in(const fs::path& parent) {
  std::vector<fs::path> folders;
  if (!fs::is_directory(parent)) return folders;
  for (const auto& entry : fs::directory_iterator(parent)) {
    if (entry.is_directory()) folders.push_back(entry.path());
  }
  return folders;
}

void make_folders(const fs::path& folder) {
  std::error_code cause;
  fs::create_directories(folder, cause);
  if (cause) fail("{}: cannot create: {}", folder.string(), cause.message());
}

std::set<std::string> finished_names(const fs::path& snapshot) {
  std::set<std::string> names;
  for (const fs::path& file : files_below(snapshot)) {
    if (std::string name = file.lexically_relative(snapshot); is_finished(snapshot, name))
      names.insert(std::move(name));
  }
  return names;
}

/// Returns whether there was anything.
bool remove_tree(const fs::path& path) {
  std::error_code cause;
  const auto count = fs::remove_all(path, cause);
  if (cause) fail("{}: cannot remove: {}", path.string(), cause.message());
  return count > 0;
}

}  // namespace

CachedRepository::CachedRepository(std::string id) : id_(std::move(id)), folder_(cache_root() / folder_name(id_)) {}

std::vector<CachedRepository> CachedRepository::all() {
  std::vector<CachedRepository> repositories;
  for (const fs::path& folder : folders_in(cache_root())) {
    const std::string name = folder.filename();
    if (!name.starts_with(kFolderPrefix)) continue;
    std::string id = name.substr(kFolderPrefix.size());
    const std::size_t slash = id.find(kSlash);
    if (slash != std::string::npos) repositories.emplace_back(id.replace(slash, kSlash.size(), "/"));
  }
  return repositories;
}

std::vector<fs::path> CachedRepository::snapshots() const {
  std::string main = "main";
  std::set<std::string> other_branches;
  for (const fs::path& ref : files_below(folder_ / "refs")) {
    if (ref == folder_ / "refs/main") {
      main = trim(Mapping::of_file(ref).text());
    } else if (!ref.filename().string().starts_with('.')) {  // Not a ref that is being written.
      other_branches.insert(trim(Mapping::of_file(ref).text()));
    }
  }
  other_branches.erase(main);

  std::vector<fs::path> folders = folders_in(folder_ / "snapshots");
  std::erase_if(folders, [&](const fs::path& folder) { return other_branches.contains(folder.filename()); });
  std::ranges::sort(folders, std::greater(), [&](const fs::path& folder) {
    return std::pair(folder.filename() == main, fs::last_write_time(folder));
  });
  return folders;
}

std::optional<CachedModel> CachedRepository::find(const std::string& file) const {
  for (const fs::path& folder : snapshots()) {
    const ModelFiles files =
        !file.empty() ? files_of_choice(finished_names(folder), file)
                      : model_files({.has = [&](const std::string& name) { return is_finished(folder, name); },
                                     .open = [&](const std::string& name) { return folder / name; }});
    if (files.missing) continue;
    CachedModel model{.id = {id_, file}, .path = file.empty() ? folder : folder / files.names.back()};
    for (const std::string& name : files.names) model.files.push_back(folder / name);
    return model;
  }
  return std::nullopt;
}

FileDescriptor CachedRepository::lock_blob(const std::string& digest) const {
  const fs::path path = folder_.parent_path() / ".locks" / folder_.filename() / (digest + ".lock");
  // The Python client calls a repository without "snapshots" corrupt.
  for (const fs::path& folder : {folder_ / "blobs", folder_ / "snapshots", path.parent_path()}) make_folders(folder);
  return lock_file(path);
}

void CachedRepository::link(const fs::path& file, const std::string& digest) const {
  make_folders(file.parent_path());
  const fs::path target = blob(digest).lexically_relative(file.parent_path());
  const fs::path temporary = blob(digest + ".link");
  remove_tree(temporary);
  if (::symlink(target.c_str(), temporary.c_str()) != 0 || std::rename(temporary.c_str(), file.c_str()) != 0) {
    fail_errno(file, "link");
  }
}

void CachedRepository::set_main(const std::string& commit) const {
  make_folders(folder_ / "refs");
  AtomicFile ref(folder_ / "refs/main");
  ref.write(commit);
  ref.commit();
}

bool CachedRepository::remove(const std::string& file) const {
  if (file.empty()) return remove_tree(folder_);
  bool removed = false;
  std::set<std::string> unused_blobs;
  for (const fs::path& folder : folders_in(folder_ / "snapshots")) {
    if (const auto digest = recorded_digest(folder / file)) unused_blobs.insert(*digest);
    if (!fs::is_directory(folder / file)) removed |= remove_tree(folder / file);
  }
  if (!removed) return false;

  const std::vector<fs::path> remaining = files_below(folder_ / "snapshots");
  if (remaining.empty()) return remove_tree(folder_);
  for (const fs::path& other : remaining) unused_blobs.erase(recorded_digest(other).value_or(""));
  for (const std::string& digest : unused_blobs) remove_tree(blob(digest));
  return true;
}

bool is_finished(const fs::path& snapshot, const std::string& name) {
  const fs::path file = snapshot / name;
  if (!fs::is_regular_file(file)) return false;
  // A link is made only to a whole blob. The two marks are Lemonade's, and concern its plain files.
  return fs::is_symlink(file) ||
         !(fs::exists(snapshot / ".download_manifest.json") || fs::exists(snapshot / (name + ".partial")));
}

std::optional<std::string> recorded_digest(const fs::path& file) {
  if (!fs::is_symlink(file)) return std::nullopt;
  const std::string name = fs::read_symlink(file).filename();
  return is_digest(name) ? std::optional(name) : std::nullopt;
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) files.push_back(entry.path());
  }
  return files;
}

}  // namespace hearth::hub
