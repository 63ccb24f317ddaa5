#pragma once

#include <iostream>
#include <string_view>

#include "base/text.h"

namespace hearth::cli {

/// For errors, warnings and remarks. They quote names and tags from files, which may hold a terminal's commands.
inline void print_note(std::string_view note) { std::cerr << "hearth: " + printable(note) + '\n'; }

}  // namespace hearth::cli
