#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "commands/name_trie.h"
#include "hearth/transcript.h"
#include "speech/command_choice.h"

// A search matches folded text. These write what it found as the user's lists and templates spell it, and carry the
// words' times over.

namespace hearth::speech {

/// Writes the names in a chunk's segments as they are listed. A command becomes one segment.
void respell(std::vector<Segment>& segments, const commands::NameTrie* names, const Verdict& verdict);

/// With a space in front.
std::string written_command(std::string_view heard, const commands::Parse& parse);

/// The start of a text that may go on, with its names respelt, as far as more text cannot change it.
std::string respell_settled(std::string_view heard, const commands::NameTrie& names);

}  // namespace hearth::speech
