#pragma once

#include <algorithm>
#include <string_view>

namespace hearth::text {

/// Where the longest end of `text` starts that `marker` starts with. From there on, a stream must hold its text back.
inline std::size_t possible_start(std::string_view text, std::string_view marker) {
  std::size_t at = text.size() - std::min(text.size(), marker.size());
  while (!marker.starts_with(text.substr(at))) ++at;
  return at;
}

}  // namespace hearth::text
