#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

#include "base/file_descriptor.h"

namespace hearth {

/// A file that appears whole or not at all. Without commit(), whatever was at the path stays as it was.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  FileDescriptor file_;
};

/// Deletes what AtomicFiles of killed processes have left in a folder.
void remove_abandoned_files(const std::filesystem::path& folder);

/// A file without a name in $TMPDIR. `purpose` is for the message if it cannot be made.
FileDescriptor temporary_file(std::string_view purpose);

/// Waits for a lock that other processes respect too. It lasts as long as the descriptor.
FileDescriptor lock_file(const std::filesystem::path& path);

/// Writes all of `bytes`, or fails naming `path`.
void write_all(int descriptor, std::span<const std::byte> bytes, const std::filesystem::path& path);

}  // namespace hearth
