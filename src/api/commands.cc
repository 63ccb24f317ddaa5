#include "hearth/commands.h"

#include "commands/command_set.h"

namespace hearth {

Commands load_commands(const std::filesystem::path& home, const std::vector<std::filesystem::path>& sentences) {
  if (home.empty() && sentences.empty()) return nullptr;
  std::optional<commands::Home> things;
  if (!home.empty()) things = commands::home_from(commands::read_yaml_file(home));
  return std::make_shared<commands::CommandSet>(std::move(things), commands::read_sentence_files(sentences));
}

}  // namespace hearth
