#pragma once

#include <cstdint>
#include <format>
#include <string>

namespace hearth::cli {

/// A size in the decimal units that the hub shows, as in "151 MB".
inline std::string byte_size(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 999.5e3) return std::format("{:.0f} kB", size / 1e3);
  if (size < 999.5e6) return std::format("{:.0f} MB", size / 1e6);
  return std::format("{:.2f} GB", size / 1e9);
}

}  // namespace hearth::cli
