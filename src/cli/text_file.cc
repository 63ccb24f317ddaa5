#include "cli/text_file.h"

#include <fstream>
#include <sstream>

#include "base/fail.h"
#include "base/text.h"
#include "formats/valid_utf8.h"

namespace hearth::cli {

std::string read_bytes(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::ostringstream content;
  if (!file || std::filesystem::is_directory(path)) {
    fail<OptionError>("{}: cannot read: {}", path.string(), std::generic_category().message(file ? EISDIR : errno));
  }
  content << file.rdbuf();
  return std::move(content).str();
}

std::string read_text(const std::filesystem::path& path) {
  std::string text = replaced(replaced(read_bytes(path), "\r\n", "\n"), "\r", "\n");
  if (formats::valid_utf8(text) != text || text.find('\0') != std::string::npos) {
    fail<OptionError>("{}: is not UTF-8 text: save it as UTF-8", path.string());
  }
  return replaced(text, "\xEF\xBB\xBF", "");
}

}  // namespace hearth::cli
