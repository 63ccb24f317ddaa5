#include "serve/models/model.h"

#include <cctype>

#include "base/text.h"
#include "hub/cached_repository.h"
#include "serve/telemetry.h"

namespace hearth::serve {
namespace {

/// Empty until it has been downloaded.
std::filesystem::path path_on_disk(const Model& model) {
  const auto cached = model.id ? hub::CachedRepository(model.id->repository).find(model.id->file) : std::nullopt;
  return cached ? cached->path : model.path;
}

}  // namespace

Model Model::on_hub(const hub::ModelId& id) {
  std::string name = hub::display_name(id);
  if (name == id.text() || id.repository.find("whisper") == std::string::npos) return {name, id};
  name.insert(0, "Whisper-");
  for (std::size_t at = 1; at < name.size(); ++at) {
    if (name[at - 1] == '-' && name[at] != 'v') name[at] = static_cast<char>(std::toupper(name[at]));
  }
  return {name, id};
}

hub::ModelKind Model::kind() const {
  const std::string text = lower_case(checkpoint());
  const bool sounds_like_speech =
      id ? text.find("whisper") != std::string::npos || text.ends_with(".bin") : !text.ends_with(".gguf");
  return hub::model_kind(path_on_disk(*this))
      .value_or(sounds_like_speech ? hub::ModelKind::speech : hub::ModelKind::language);
}

bool Model::sees_images() const { return name == hub::kUsualVisionModel || hub::sees_images(path_on_disk(*this)); }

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

void refuse_kind(const Model& model, hub::ModelKind wanted) {
  refuse({400, "model_not_supported", "model", model.name}, "the model '{}' is not a {} model", model.name,
         wanted == hub::ModelKind::speech ? "speech" : "language");
}

hub::DownloadCallback stop_download_when(HasLeft has_left) {
  return [has_left = std::move(has_left)](const DownloadProgress&) {
    if (has_left && has_left()) throw Cancelled();
  };
}

hub::DownloadCallback throttled(hub::DownloadCallback report) {
  struct Seen {
    std::string file;
    Clock::time_point last;
  };
  return [report = std::move(report), seen = std::make_shared<Seen>()](const DownloadProgress& progress) {
    const bool is_new = progress.file != std::exchange(seen->file, progress.file);
    if (!is_new && progress.bytes_done < progress.bytes_total && seconds_since(seen->last) < 0.1) return;
    seen->last = Clock::now();
    report(progress);
  };
}

}  // namespace hearth::serve
