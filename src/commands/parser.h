#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "commands/folding.h"
#include "commands/network.h"

namespace hearth::commands {

/// What Home Assistant would do. A wildcard's slot is there, but empty.
struct Meaning {
  std::string intent;
  std::map<std::string, std::string> slots;

  bool operator==(const Meaning&) const = default;
};

/// One way of reading a text as a sentence.
struct Parse {
  /// Some symbols of the text, and how the template spells them. The pieces of a parse follow each other.
  struct Piece {
    int first = 0;
    int end = 0;
    std::string text;
    bool is_wildcard = false;
    bool is_in_slot = false;
  };

  Meaning meaning;
  std::vector<Piece> pieces;
  int wildcard_symbols = 0;
};

/// The best parse for each block of sentences that has the text. Those with the least in wildcards come first.
std::vector<Parse> parse(const Network& network, std::span<const Symbol> text);

}  // namespace hearth::commands
