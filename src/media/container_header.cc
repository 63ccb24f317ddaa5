#include "media/container_header.h"

#include <algorithm>
#include <bit>
#include <cctype>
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

std::optional<WavHeader> wav_header(std::string_view head) {
  constexpr int kExtensible = 0xFFFE;
  if (field(head, 8, 4) != "WAVE" || head.starts_with("RIFX")) return std::nullopt;
  WavHeader header;
  std::uint64_t long_data_size = 0;
  for (std::uint64_t chunk = 12; chunk + 8 <= head.size();) {
    const std::string_view tag = field(head, chunk, 4);
    const std::uint64_t size = little_endian(field(head, chunk + 4, 4));
    const auto number = [&](int offset, int bytes) {
      return static_cast<int>(little_endian(field(head, chunk + 8 + offset, bytes)));
    };
    if (tag == "fmt ")
      header = {number(number(0, 2) == kExtensible ? 24 : 0, 2), number(2, 2), number(4, 4), number(14, 2)};
    if (tag == "ds64") long_data_size = little_endian(field(head, chunk + 16, 8));
    if (tag == "data") {
      header.data_start = chunk + 8;
      if (!is_placeholder(size)) header.data_end = header.data_start + size;
      if (static_cast<std::int64_t>(long_data_size) > 0) header.data_end = header.data_start + long_data_size;
      return header;
    }
    chunk += 8 + size + size % 2;
  }
  return std::nullopt;
}

bool is_trailer(std::string_view bytes) {
  if (bytes.size() < kTrailerProbeBytes) return true;
  // A chunk of odd size has a byte of padding after it.
  if (bytes.starts_with('\0')) bytes.remove_prefix(1);
  if (bytes.starts_with("ID3") || bytes.starts_with("TAG") || bytes.starts_with("APETAGEX")) return true;
  // Loud samples can spell a chunk's name, but then do not go on with a size under 16 MB.
  const auto is_in_name = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == ' ' || byte == '_'; };
  return std::ranges::all_of(bytes.substr(0, 4), is_in_name) && bytes[7] == '\0';
}

std::optional<std::uint64_t> stated_size(std::string_view head) {
  const std::string_view kind = field(head, 8, 4);
  if (const std::optional<WavHeader> wav = wav_header(head)) return wav->data_end;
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
