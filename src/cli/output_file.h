#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"

namespace hearth::cli {

/// Where results go. A regular file is replaced whole at commit(); a device, a pipe or "-" is written at once.
class OutputFile {
 public:
  /// Fails now if the path cannot be written.
  explicit OutputFile(const std::filesystem::path& path);

  bool is_terminal() const;
  void write(std::string_view text);
  void commit();

 private:
  std::filesystem::path path_;
  FileDescriptor stream_;
  /// Held back so that an interrupted run leaves no temporary file.
  std::string pending_;
};

/// The end of a chain of symbolic links, which need not exist yet. It stops at /dev/fd/N.
std::filesystem::path follow_links(std::filesystem::path path);

}  // namespace hearth::cli
