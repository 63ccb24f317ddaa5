#include "hub/pull.h"

#include <algorithm>

#include "base/fail.h"
#include "formats/language/gguf_names.h"
#include "hub/cached_repository.h"
#include "hub/digest.h"
#include "hub/download.h"
#include "hub/model_files.h"
#include "hub/remote_repository.h"
#include "hub/settings.h"
#include "hub/verification.h"

namespace hearth::hub {
namespace {

namespace fs = std::filesystem;

bool is_intact(const fs::path& file) {
  const auto digest = recorded_digest(file);
  return digest && has_digest(file, *digest);
}

void require_known_kind(const ModelId& model, const fs::path& config) {
  if (model_kind(config.parent_path())) return;
  fail("{}: not a model that Hearth runs: its config.json has model_type '{}', not {}", model.text(),
       model_type_name(config.parent_path()), formats::model_type_names());
}

/// Copies files from the newest commit on the hub into that commit's snapshot.
class Transfer {
 public:
  Transfer(const ModelId& model, const DownloadCallback& on_download)
      : model_(model),
        on_download_(on_download),
        cache_(model.repository),
        remote_(model.repository, network_settings()),
        snapshot_(cache_.snapshot(remote_.commit())) {}

  fs::path run() {
    const fs::path path = model_.file.empty() ? fetch_folder() : fetch_single_file();
    cache_.set_main(remote_.commit());
    return path;
  }

 private:
  fs::path fetch_single_file() {
    const ModelFiles files = files_of_choice(remote_.files(), model_.file);
    if (files.missing) fail("{} has no {}{}", model_.repository, *files.missing, ggml_hint());
    file_count_ = std::ssize(files.names);
    for (const std::string& name : files.names) fetch(name);
    return snapshot_ / files.names.back();
  }

  fs::path fetch_folder() {
    file_count_ = 0;
    const ModelFiles files =
        model_files({.has = [&](const std::string& name) { return remote_.files().contains(name); },
                     .open = [&](const std::string& name) { return fetch(name); }});
    file_count_ = std::ssize(files.names);
    if (remote_.files().contains(kConfigFile)) require_known_kind(model_, fetch(kConfigFile));
    if (files.missing) fail("{} has no {}{}", model_.repository, *files.missing, ggml_hint());
    for (const std::string& name : files.names) fetch(name);
    return snapshot_;
  }

  std::string ggml_hint() const {
    const auto found = std::ranges::find_if(remote_.files(), [](const std::string& name) {
      if (formats::is_projector_name(name)) return false;
      return name.ends_with(".gguf") || (name.find("ggml") != std::string::npos && name.ends_with(".bin"));
    });
    if (found == remote_.files().end()) return "";
    return std::format("; name one of its ggml files, as in {}:{}", model_.repository, *found);
  }

  fs::path fetch(const std::string& name) {
    fs::path path = snapshot_ / name;
    if (!fetched_.insert(name).second) return path;
    const RemoteFile file = remote_.describe(name);
    const FileDescriptor lock = cache_.lock_blob(file.digest);
    const bool kept_by_lemonade = !fs::is_symlink(path) && is_finished(snapshot_, name);
    if (kept_by_lemonade && has_digest(path, file.digest)) return path;
    const fs::path blob = cache_.blob(file.digest);
    if (!has_digest(blob, file.digest)) {
      // If the download fails, a copy known to be damaged must not go on looking ready.
      fs::remove(blob);
      fs::remove(path);
      const auto read = std::bind_front(&RemoteRepository::read, &remote_, file);
      download({file.label(), file.size, file.digest, read}, blob, [this](DownloadProgress progress) {
        progress.file_number = std::ssize(fetched_);
        progress.file_count = file_count_;
        if (on_download_ && file_count_ > 0) on_download_(progress);
      });
    }
    cache_.link(path, file.digest);
    return path;
  }

  const ModelId& model_;
  const DownloadCallback& on_download_;
  CachedRepository cache_;
  RemoteRepository remote_;
  fs::path snapshot_;
  std::set<std::string> fetched_;
  /// 0 while the small files that say which others are needed are read.
  int file_count_ = 1;
};

}  // namespace

fs::path pull_model(const ModelId& model, Reuse reuse, const DownloadCallback& on_download) {
  if (model.file.ends_with(".safetensors")) {
    fail<OptionError>("{}: these weights need the files beside them; name {} alone", model.text(), model.repository);
  }
  const auto cached = CachedRepository(model.repository).find(model.file);
  if (cached && reuse == Reuse::if_whole) {
    verify_weights(*cached);
    return cached->path;
  }
  if (cached && reuse == Reuse::if_intact && std::ranges::all_of(cached->files, is_intact)) {
    if (model.file.empty()) require_known_kind(model, cached->path / kConfigFile);
    return cached->path;
  }
  if (is_offline()) {
    const std::string_view problem = !cached                 ? "not in the cache"
                                     : reuse == Reuse::never ? "possibly out of date in the cache"
                                                             : "damaged, or without digests to check, in the cache";
    fail("{}: {} at {}, and HF_HUB_OFFLINE forbids a download", model.text(), problem, cache_root().string());
  }
  return Transfer(model, on_download).run();
}

}  // namespace hearth::hub
