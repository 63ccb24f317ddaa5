#pragma once

#include "commands/network.h"
#include "commands/sentences.h"

namespace hearth::commands {

/// An unknown rule or list, a rule that uses itself, and a graph past the limits are OptionErrors that name the line.
Network compile(const Sentences& sentences, const std::string& language);

}  // namespace hearth::commands
