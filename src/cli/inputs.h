#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hearth::cli {

struct Input {
  /// "-" is standard input.
  std::string path;
  /// Where its output lies in --output-dir, but for the extension.
  std::filesystem::path name;
  /// It came from a folder or a list.
  bool is_from_archive = false;
};

/// The arguments, with each folder replaced by the recordings below it in order of name, and then the lines of the
/// list if its path is not empty.
std::vector<Input> gather_inputs(const std::vector<std::string>& arguments, const std::filesystem::path& list);

}  // namespace hearth::cli
