#pragma once

#include <chrono>
#include <cstdio>
#include <format>
#include <string>

namespace hearth::serve {

/// One line on standard error, after the time in UTC.
template <typename... Args>
void log(std::format_string<Args...> message, Args&&... args) {
  std::string text = std::format(message, std::forward<Args>(args)...);
  for (char& c : text) c = static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  std::fputs(std::format("{:%FT%TZ} {}\n", now, text).c_str(), stderr);
}

}  // namespace hearth::serve
