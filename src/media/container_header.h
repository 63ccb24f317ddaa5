#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hearth::media {

// What FFmpeg does not tell about a container. `head` is the start of the file.

struct WavHeader {
  static constexpr int kIntegers = 1;

  /// The format tag, or that of an extensible format's subtype.
  int coding = 0;
  int channels = 0;
  int rate = 0;
  int bits = 0;
  std::uint64_t data_start = 0;
  /// Absent if the writer did not know it.
  std::optional<std::uint64_t> data_end;
};

/// Absent for another format, and if `head` ends before the samples begin.
std::optional<WavHeader> wav_header(std::string_view head);

/// The size that a WAV, AIFF or Matroska file says it has. Absent if its writer did not know, and for other formats.
std::optional<std::uint64_t> stated_size(std::string_view head);

/// How many bytes is_trailer() needs. Fewer than these after the samples are not worth hearing.
constexpr std::size_t kTrailerProbeBytes = 1024;
/// Whether the bytes that follow a WAV or AIFF file's stated end are metadata, and not more samples.
bool is_trailer(std::string_view bytes);

/// Whether this is an MP4 whose samples come before their index, so that it cannot be read from front to back.
bool has_trailing_index(std::string_view head);

}  // namespace hearth::media
