#include "cli/phrase_flags.h"

#include <sstream>

#include "base/fail.h"
#include "base/text.h"
#include "commands/limits.h"
#include "formats/text_file.h"

namespace hearth::cli {

std::vector<std::string> PhraseFlags::read_names() const {
  std::vector<std::string> all = names;
  std::istringstream text(names_file.empty() ? "" : formats::read_text(names_file, commands::kMaxFileBytes));
  int number = 1;
  for (std::string line; std::getline(text, line); ++number) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (line.size() > commands::kMaxNameBytes) {
      fail<OptionError>("{}:{}: a name is longer than the limit of {} bytes; put one on each line", names_file.string(),
                        number, commands::kMaxNameBytes);
    }
    all.push_back(line);
  }
  commands::check_names(all);
  return all;
}

void add_phrase_flags(CLI::App& command, PhraseFlags& flags) {
  command.option_defaults()->group("Names and commands");
  command.add_option("--name", flags.names, "A name or phrase to favour, in the spelling that it should have")
      ->take_all();
  command.add_option("--names-file", flags.names_file, "More such names, one to a line")->type_name("PATH");
  command
      .add_option("--home", flags.commands.home,
                  "YAML with floors, areas and entities: listen for Home Assistant's commands")
      ->type_name("PATH");
  command.add_option("--sentences", flags.commands.sentences, "A file or folder of your own, as in custom_sentences")
      ->take_all()
      ->allow_extra_args(false)
      ->type_name("PATH");
  command
      .add_option("--home-assistant", flags.commands.url,
                  "Take the home from there; the token is HEARTH_HOME_ASSISTANT_TOKEN")
      ->type_name("URL");
}

}  // namespace hearth::cli
