#include "formats/file_kind.h"

#include <algorithm>
#include <array>

#include "base/fail.h"

namespace hearth::formats {
namespace {

using namespace std::string_view_literals;

struct ForeignKind {
  std::size_t offset;
  std::string_view signature;
  std::string_view description;
};

constexpr std::array<ForeignKind, 6> kForeignModels = {{
    {0, "GGUF", "a GGUF file"},
    {0, "PK\x03\x04", "a PyTorch checkpoint or another zip archive"},
    {0, "\x80\x02\x8a\x0a", "a PyTorch checkpoint"},
    {6, "WhisperSpec", "a CTranslate2 (faster-whisper) model"},
    {8, "silero", "a Silero voice activity model"},
    {0, "\x89HDF", "a TensorFlow checkpoint"},
}};

bool holds_at(std::string_view content, std::size_t offset, std::string_view signature) {
  return content.substr(std::min(offset, content.size())).starts_with(signature);
}

}  // namespace

bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::symlink_status(path, ignored).type() != std::filesystem::file_type::not_found;
}

bool is_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool starts_like_ggml(std::string_view content) { return content.starts_with("lmgg"); }

bool starts_like_gguf(std::string_view content) { return content.starts_with("GGUF"); }

bool starts_like_safetensors(std::string_view content) { return holds_at(content, 4, "\0\0\0\0{"sv); }

void reject_foreign_file(const std::filesystem::path& path, std::string_view content) {
  if (content.empty()) fail("{}: the file is empty", path.string());
  // Such a file opens with a length, whose bytes could spell any signature.
  if (starts_like_safetensors(content)) return;
  if (content.starts_with("version https://git-lfs")) {
    fail("{}: a git-lfs pointer, not the file itself; run 'git lfs pull'", path.string());
  }
  if (holds_at(content, content.find_first_not_of(" \t\r\n"), "<")) {
    fail("{}: an HTML page, probably left by a failed download", path.string());
  }
  for (const ForeignKind& kind : kForeignModels) {
    if (holds_at(content, kind.offset, kind.signature)) {
      fail("{}: {}; Hearth reads safetensors, whisper.cpp's ggml .bin for Whisper, and GGUF for language models",
           path.string(), kind.description);
    }
  }
}

}  // namespace hearth::formats
