#pragma once

#include <cerrno>
#include <filesystem>
#include <format>
#include <string_view>
#include <system_error>
#include <utility>

#include "hearth/error.h"

namespace hearth {

template <typename Kind = Error, typename... Args>
[[noreturn]] void fail(std::format_string<Args...> message, Args&&... args) {
  throw Kind(std::format(message, std::forward<Args>(args)...));
}

/// what(), which for a failed allocation would be only the name of its type.
inline std::string message_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

/// Reports the system call that has just failed, as "PATH: cannot ACTION: CAUSE".
[[noreturn]] inline void fail_errno(const std::filesystem::path& path, std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  fail("{}: cannot {}: {}", path.string(), action, cause);
}

}  // namespace hearth
