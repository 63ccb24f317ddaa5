#include "hub/pull.h"

#include <iostream>
#include <memory>

#include "base/caller.h"
#include "cli/commands.h"
#include "cli/each_model.h"
#include "cli/notes.h"
#include "cli/progress_bar.h"

namespace hearth::cli {

void add_pull(CLI::App& app) {
  struct Arguments {
    std::vector<std::string> models;
    bool update = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command =
      app.add_subcommand("pull", "Download models, or verify and repair cached ones; print their paths");
  command->add_option("MODEL", arguments->models, "A short name such as base, ORG/REPO or ORG/REPO:FILE")->required();
  command->add_flag("--update", arguments->update, "Ask the hub for a newer version of a cached model");
  command->callback([arguments] {
    const hub::Reuse reuse = arguments->update ? hub::Reuse::never : hub::Reuse::if_intact;
    const Caller caller({}, print_note);
    for_each_model(arguments->models, [&](const hub::ModelId& model) {
      const std::filesystem::path path = hub::pull_model(model, reuse, download_reporter());
      std::cout << path.string() << '\n';
    });
  });
}

}  // namespace hearth::cli
