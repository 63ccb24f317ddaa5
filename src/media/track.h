#pragma once

#include <string>

namespace hearth::media {

/// One of a file's audio tracks.
struct Track {
  /// As the file has them: any bytes, or none. The language is a tag such as "fra" or "pt-BR".
  std::string language;
  std::string title;
  std::string codec;
  /// 0 where the track starts too late to tell.
  int channels = 0;
  int rate = 0;
  bool is_default = false;
  /// A commentary, or a description for people who cannot see the picture.
  bool is_secondary = false;
};

}  // namespace hearth::media
