#pragma once

#include <filesystem>

#include "base/file_descriptor.h"

namespace hearth::media {

struct OpenFile {
  FileDescriptor descriptor;
  /// For messages, and for its extension. It is never opened.
  std::filesystem::path name;
};

}  // namespace hearth::media
