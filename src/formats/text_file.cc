#include "formats/text_file.h"

#include <array>
#include <fstream>

#include "base/fail.h"
#include "base/text.h"
#include "formats/valid_utf8.h"

namespace hearth::formats {

std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes) {
  std::ifstream file(path);
  if (!file || std::filesystem::is_directory(path)) {
    fail<OptionError>("{}: cannot read: {}", path.string(), std::generic_category().message(file ? EISDIR : errno));
  }
  std::string content;
  for (std::array<char, 65536> block{}; file.read(block.data(), block.size()).gcount() > 0;) {
    content.append(block.data(), file.gcount());
    if (content.size() > max_bytes)
      fail<OptionError>("{}: is larger than the limit of {} MB", path.string(), max_bytes >> 20);
  }
  return content;
}

std::string read_text(const std::filesystem::path& path, std::size_t max_bytes) {
  std::string text = replaced(replaced(read_bytes(path, max_bytes), "\r\n", "\n"), "\r", "\n");
  if (valid_utf8(text) != text || text.find('\0') != std::string::npos) {
    fail<OptionError>("{}: is not UTF-8 text: save it as UTF-8", path.string());
  }
  return replaced(text, "\xEF\xBB\xBF", "");
}

}  // namespace hearth::formats
