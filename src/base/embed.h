#pragma once

#include <string_view>

/// Builds a file into the program, and defines `name()` to return its bytes. For use outside any namespace. The build
/// must know that the source depends on the file.
// clang-format off
#define HEARTH_EMBED(name, path)                                                                                       \
  asm(".pushsection .rodata\n" #name "_begin: .incbin \"" path "\"\n" #name "_end:\n.popsection");                     \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[], name##_end[];                                    \
  static std::string_view name() { return {name##_begin, name##_end}; }                                                \
  static_assert(true)
// clang-format on
