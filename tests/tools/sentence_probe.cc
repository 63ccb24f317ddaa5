// sentence_probe HOME LANGUAGE: for each line of standard input, prints the command that Hearth would write for it, or
// an empty line.

#include <iostream>

#include "hearth/commands.h"
#include "speech/respelling.h"

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const hearth::commands::Grammar grammar = hearth::load_commands(arguments.at(0))->grammar(arguments.at(1));
  for (std::string line; std::getline(std::cin, line);) {
    const auto parses = hearth::commands::parse(*grammar.network, hearth::commands::fold(line));
    std::cout << (parses.empty() ? "" : hearth::speech::written_command(line, parses[0])) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
