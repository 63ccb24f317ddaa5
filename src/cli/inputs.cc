#include "cli/inputs.h"

#include <iostream>
#include <set>
#include <sstream>

#include "base/fail.h"
#include "base/text.h"
#include "cli/notes.h"
#include "formats/text_file.h"
#include "hub/model_name.h"

namespace hearth::cli {
namespace {

namespace fs = std::filesystem;

bool is_recording(const fs::path& path) {
  static const std::set<std::string> kExtensions = {
      ".3gp",  ".aac", ".ac3", ".aif", ".aiff", ".amr", ".ape", ".au",   ".avi",  ".caf", ".flac", ".flv",
      ".m2ts", ".m4a", ".m4b", ".m4v", ".mka",  ".mkv", ".mov", ".mp2",  ".mp3",  ".mp4", ".mpeg", ".mpg",
      ".mts",  ".oga", ".ogg", ".ogv", ".opus", ".ts",  ".wav", ".weba", ".webm", ".wma", ".wmv",  ".wv"};
  return kExtensions.contains(lower_case(path.extension().string()));
}

std::set<fs::path> recordings_below(const fs::path& folder) try {
  std::set<fs::path> found;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
    // Such as a wastebasket, or the "._" twin that macOS leaves beside each file.
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory() && is_recording(entry->path())) {
      // Opening a named pipe waits for a writer. A broken link stays, to fail with its cause.
      if (std::error_code broken; !entry->is_other(broken)) {
        found.insert(entry->path());
      } else {
        print_note(std::format("{}: skipped: it is a pipe or a device, and not a file", entry->path().string()));
      }
    }
  }
  return found;
} catch (const fs::filesystem_error& error) {
  fail("{}: cannot list: {}", folder.string(), error.code().message());
}

/// It keeps its folders, so that several processes can share one --output-dir.
Input listed(const std::string& line) {
  const fs::path path = fs::path(line).lexically_normal();
  return {line, hub::stays_inside(path.string()) ? path : fs::absolute(path).lexically_normal().relative_path(), true};
}

}  // namespace

std::vector<Input> gather_inputs(const std::vector<std::string>& arguments, const fs::path& list) {
  if (arguments.empty() && list.empty()) fail<OptionError>("FILE is required: name files, a folder or an --input-list");
  std::vector<Input> inputs;
  for (const std::string& argument : arguments) {
    std::error_code unreadable;
    const std::set<fs::path> found =
        argument != "-" && fs::is_directory(argument, unreadable) ? recordings_below(argument) : std::set<fs::path>();
    // A folder with none stays, to fail as any bad input does.
    if (found.empty()) inputs.push_back({argument, fs::path(argument == "-" ? "stdin" : argument).filename()});
    for (const fs::path& path : found) inputs.push_back({path, path.lexically_relative(argument), true});
  }
  std::istringstream lines(list.empty() ? "" : formats::read_text(list == "-" ? "/dev/stdin" : list));
  for (std::string line; std::getline(lines, line);) {
    if (!trim(line).empty()) inputs.push_back(listed(trim(line)));
  }
  return inputs;
}

}  // namespace hearth::cli
