#include "media/container_header.h"

#include <bit>
#include <ranges>

namespace hearth::media {
namespace {

/// Shorter than `size` where `head` ends first.
std::string_view field(std::string_view head, std::uint64_t offset, std::size_t size) {
  return offset < head.size() ? head.substr(offset, size) : std::string_view();
}

std::uint64_t big_endian(const std::ranges::range auto& bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

std::uint64_t little_endian(std::string_view bytes) { return big_endian(bytes | std::views::reverse); }

/// Programs that write to a pipe put 0 for a length, or a little under 2 or 4 GiB (sox, arecord, GStreamer, FFmpeg).
bool is_placeholder(std::uint64_t size) {
  return size == 0 || (size >= 0x7EFF0000 && size <= 0x80000000) || size >= 0xFFFF0000;
}

std::optional<std::uint64_t> wav_size(std::string_view head) {
  std::uint64_t long_data_size = 0;
  for (std::uint64_t chunk = 12; chunk + 8 <= head.size();) {
    const std::string_view tag = field(head, chunk, 4);
    const std::uint64_t size = little_endian(field(head, chunk + 4, 4));
    if (tag == "ds64") long_data_size = little_endian(field(head, chunk + 16, 8));
    if (tag == "data") {
      if (static_cast<std::int64_t>(long_data_size) > 0) return chunk + 8 + long_data_size;
      return is_placeholder(size) ? std::nullopt : std::optional(chunk + 8 + size);
    }
    chunk += 8 + size + size % 2;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> aiff_size(std::string_view head) {
  const std::uint64_t size = big_endian(field(head, 4, 4));
  return is_placeholder(size) ? std::nullopt : std::optional(8 + size);
}

/// Where the Matroska element at `offset`, which has a 4-byte id, ends.
std::optional<std::uint64_t> element_end(std::string_view head, std::uint64_t offset) {
  // The length's leading zeros count its further bytes, and a length of all ones is unknown.
  const int width = std::countl_zero(static_cast<std::uint8_t>(big_endian(field(head, offset + 4, 1)))) + 1;
  if (width > 8) return std::nullopt;
  const std::uint64_t unknown = (std::uint64_t{1} << (7 * width)) - 1;
  const std::uint64_t size = big_endian(field(head, offset + 4, width)) & unknown;
  return size == unknown ? std::nullopt : std::optional(offset + 4 + width + size);
}

std::optional<std::uint64_t> matroska_size(std::string_view head) {
  const auto segment = element_end(head, 0);
  if (!segment || field(head, *segment, 4) != "\x18\x53\x80\x67") return std::nullopt;
  return element_end(head, *segment);
}

}  // namespace

std::optional<std::uint64_t> stated_size(std::string_view head) {
  const std::string_view kind = field(head, 8, 4);
  if (kind == "WAVE" && !head.starts_with("RIFX")) return wav_size(head);
  if (kind == "AIFF" || kind == "AIFC") return aiff_size(head);
  if (head.starts_with("\x1A\x45\xDF\xA3")) return matroska_size(head);
  return std::nullopt;
}

bool has_trailing_index(std::string_view head) {
  if (field(head, 4, 4) != "ftyp") return false;
  for (std::uint64_t box = 0; box + 8 <= head.size();) {
    const std::string_view tag = field(head, box + 4, 4);
    const std::uint64_t size = big_endian(field(head, box, 4));
    if (tag == "moov") return false;
    if (tag == "mdat" || size < 8) break;
    box += size;
  }
  return true;
}

}  // namespace hearth::media
