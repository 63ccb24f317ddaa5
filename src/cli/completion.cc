#include <format>
#include <iostream>

#include "cli/commands.h"

namespace hearth::cli {
namespace {

std::string flags_of(const CLI::App& command) {
  std::string flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags += " --" + name;
  }
  return flags;
}

/// zsh runs it too. Where it offers nothing, the shell offers files.
std::string bash_script(const CLI::App& app) {
  std::string names;
  std::string cases;
  for (const CLI::App* command : app.get_subcommands({})) {
    names += ' ' + command->get_name();
    cases += std::format("      {}) words='{}' ;;\n", command->get_name(), flags_of(*command));
  }
  return std::format(R"(_hearth() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}{}'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  elif [[ $before == -m || $before == --model || ${{COMP_WORDS[1]}} == rm ]]; then
    words=$("${{COMP_WORDS[0]}}" list 2>/dev/null | sed '1d; s/ .*//' | tr -cd '[:alnum:]\n/:._-')
  elif [[ $before == --device ]]; then
    words='auto cpu vulkan openvino:gpu openvino:npu openvino:cpu'
  elif [[ $before == --*precision ]]; then
    words='int8 int4 f16 f32'
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _hearth hearth
)",
                     names, flags_of(app), cases);
}

}  // namespace

void add_completion(CLI::App& app) {
  CLI::App* command = app.add_subcommand("completion", "Print a script with which a shell completes these commands");
  const CLI::Option* shell = command->add_option("SHELL")->required()->check(CLI::IsMember({"bash", "zsh"}));
  command->callback([&app, shell] {
    if (shell->as<std::string>() == "zsh") {
      std::cout << "autoload -U compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n";
    }
    std::cout << bash_script(app);
  });
}

}  // namespace hearth::cli
