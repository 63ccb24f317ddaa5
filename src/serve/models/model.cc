#include "serve/models/model.h"

#include <cctype>

#include "hub/cached_repository.h"
#include "serve/refusal.h"

namespace hearth::serve {

Model Model::on_hub(const hub::ModelId& id) {
  std::string name = hub::display_name(id);
  if (name == id.text()) return {name, id};
  name.insert(0, "Whisper-");
  for (std::size_t at = 1; at < name.size(); ++at) {
    if (name[at - 1] == '-' && name[at] != 'v') name[at] = static_cast<char>(std::toupper(name[at]));
  }
  return {name, id};
}

std::optional<std::uint64_t> Model::size() const {
  std::vector<std::filesystem::path> files = {path};
  if (id) {
    const auto cached = hub::CachedRepository(id->repository).find(id->file);
    if (!cached) return std::nullopt;
    files = cached->files;
  } else if (std::filesystem::is_directory(path)) {
    files = hub::files_below(path);
  }
  std::uint64_t total = 0;
  for (const auto& file : files) {
    std::error_code gone;
    if (const auto bytes = std::filesystem::file_size(file, gone); !gone) total += bytes;
  }
  return total;
}

std::filesystem::path Model::fetch(hub::Reuse reuse, const hub::DownloadCallback& on_download) const try {
  return id ? hub::pull_model(*id, reuse, on_download) : path;
} catch (const Cancelled&) {
  throw;
} catch (const Error& error) {
  refuse({400, "model_download_failed", "model", name}, "{}", error.what());
}

hub::DownloadCallback stop_download_when(HasLeft has_left) {
  return [has_left = std::move(has_left)](const DownloadProgress&) {
    if (has_left && has_left()) throw Cancelled();
  };
}

}  // namespace hearth::serve
