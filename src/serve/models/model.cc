#include "serve/models/model.h"

#include <cctype>

#include "base/text.h"
#include "formats/language/gguf_names.h"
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
  const formats::ModelType* type = hub::listed_type(id);
  if (type == nullptr || type->loader != formats::Loader::whisper) return {name, id};
  name.insert(0, "Whisper-");
  for (std::size_t at = 1; at < name.size(); ++at) {
    if (name[at - 1] == '-' && name[at] != 'v') name[at] = static_cast<char>(std::toupper(name[at]));
  }
  return {name, id};
}

const formats::ModelType* Model::type() const {
  if (const auto* found = formats::find_model_type(hub::model_type_name(path_on_disk(*this)))) return found;
  return id ? hub::listed_type(*id) : nullptr;
}

std::optional<hub::ModelKind> Model::known_kind() const {
  const std::filesystem::path on_disk = path_on_disk(*this);
  if (const auto found = hub::model_kind(on_disk)) return found;
  if (const formats::ModelType* listed = id ? hub::listed_type(*id) : nullptr) return listed->kind;
  if (id && id->file.empty() && on_disk.empty()) return std::nullopt;
  // This is a single file that is not here yet, or a damaged model, whose loader will say what is wrong with it.
  return is_gguf() ? hub::ModelKind::language : hub::ModelKind::speech;
}

bool Model::sees_images() const { return name == hub::kDefaultVisionModel || hub::sees_images(path_on_disk(*this)); }

bool Model::is_gguf() const { return id ? id->is_gguf() : lower_case(path.string()).ends_with(".gguf"); }

formats::LanguageSummary Model::summary() const { return formats::summarize_language_model(path_on_disk(*this)); }

std::chrono::system_clock::time_point Model::modified() const {
  std::error_code absent;
  const auto time = std::filesystem::last_write_time(path_on_disk(*this), absent);
  return absent ? std::chrono::system_clock::time_point() : std::chrono::file_clock::to_sys(time);
}

std::optional<std::uint64_t> Model::size() const {
  std::vector<std::filesystem::path> files = {path};
  if (id) {
    const auto cached = hub::CachedRepository(id->repository).find(id->file);
    if (!cached) return std::nullopt;
    files = cached->files;
  } else if (std::filesystem::is_directory(path)) {
    files = hub::files_below(path);
  } else {
    const std::vector<std::string> parts = formats::gguf_parts(path);
    files.assign(parts.begin(), parts.end());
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
