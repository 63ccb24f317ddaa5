#pragma once

#include <cstddef>
#include <string_view>

namespace hearth::media {

/// Finds where the links of a chained Ogg file meet, as when files are joined or a radio station starts its next song.
/// FFmpeg stops at a link whose codec or channels differ from the first's, so each link is given to it as a file.
class OggLinks {
 public:
  /// The bytes that tell a link's first pages from other pages and from chance: "OggS", version, flags and position.
  static constexpr std::size_t kLookahead = 14;

  /// How many of the first `count` bytes still belong to the present link. `bytes` follow those that were accepted
  /// before, and go on for kLookahead more unless the file ends.
  std::size_t accept(std::string_view bytes, std::size_t count) {
    constexpr std::string_view kFirstPage("OggS\0\2\0\0\0\0\0\0\0\0", kLookahead);
    for (std::size_t at = bytes.find("OggS"); at < count; at = bytes.find("OggS", at + 1)) {
      if (!bytes.substr(at).starts_with(kFirstPage)) {
        has_later_pages_ = true;
      } else if (has_later_pages_) {
        return at;
      }
    }
    return count;
  }

 private:
  bool has_later_pages_ = false;
};

}  // namespace hearth::media
