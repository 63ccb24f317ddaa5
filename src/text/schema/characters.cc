#include "text/schema/characters.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace hearth::text::schema {
namespace {

constexpr char32_t kHighSurrogate = 0xD800;
constexpr char32_t kLowSurrogate = 0xDC00;
constexpr char32_t kLastSurrogate = 0xDFFF;
constexpr char32_t kLastCodePoint = 0x10FFFF;

std::optional<CharacterRange> in_utf8(std::string_view bytes) {
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(bytes[0]);
  const std::size_t size = std::countl_one(lead);
  if (size == 0 && lead >= ' ') return CharacterRange{lead, lead, true};
  if (size < 2 || size > 4) return std::nullopt;
  char32_t bits = lead & (0x7F >> size);
  for (const unsigned char byte : bytes.substr(1)) {
    if (byte >> 6 != 2) return std::nullopt;
    bits = bits << 6 | (byte & 0x3F);
  }
  const std::size_t missing_bits = 6 * (size - bytes.size());
  const char32_t first = std::max<char32_t>(bits << missing_bits, kSmallest[size]);
  const char32_t last = std::min<char32_t>(((bits + 1) << missing_bits) - 1, kLastCodePoint);
  if (first > last || (first >= kHighSurrogate && last <= kLastSurrogate)) return std::nullopt;
  return CharacterRange{first, last == kLastSurrogate ? kHighSurrogate - 1 : last, missing_bits == 0};
}

/// The UTF-16 units that start as `bytes` do, which are up to six of "\uXXXX".
std::optional<CharacterRange> escaped_units(std::string_view bytes) {
  if (!std::string_view("\\u").starts_with(bytes.substr(0, 2))) return std::nullopt;
  const std::string_view digits = bytes.substr(std::min<std::size_t>(2, bytes.size()));
  std::uint32_t bits = 0;
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16).ptr != end) return std::nullopt;
  const std::size_t missing_bits = 4 * (4 - digits.size());
  return CharacterRange{bits << missing_bits, ((bits + 1) << missing_bits) - 1, missing_bits == 0};
}

std::optional<CharacterRange> in_escapes(std::string_view bytes) {
  constexpr std::size_t kUnitSize = 6;
  if (const auto at = std::string_view("\"\\/bfnrt").find(bytes.back()); bytes.size() == 2 && at != bytes.npos) {
    const char32_t character = U"\"\\/\b\f\n\r\t"[at];
    return CharacterRange{character, character, true};
  }
  const auto high = escaped_units(bytes.substr(0, kUnitSize));
  if (!high || high->last < kHighSurrogate || high->first > kLastSurrogate) return high;
  if (high->first >= kLowSurrogate) return std::nullopt;
  if (high->first < kHighSurrogate) return CharacterRange{high->first, kLastCodePoint};
  const auto low = escaped_units(bytes.substr(std::min(kUnitSize, bytes.size())));
  if (!low || low->last < kLowSurrogate || low->first > kLastSurrogate) return std::nullopt;
  const auto joined = [](char32_t upper, char32_t lower) -> char32_t {
    return 0x10000 + ((upper - kHighSurrogate) << 10) + (lower - kLowSurrogate);
  };
  return CharacterRange{joined(high->first, std::max(low->first, kLowSurrogate)),
                        joined(high->last, std::min(low->last, kLastSurrogate)), low->is_whole};
}

}  // namespace

std::optional<CharacterRange> characters_starting(std::string_view bytes) {
  return bytes[0] == '\\' ? in_escapes(bytes) : in_utf8(bytes);
}

}  // namespace hearth::text::schema
