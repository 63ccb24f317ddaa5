#include <iostream>
#include <memory>

#include "base/derived_cache.h"
#include "cli/commands.h"
#include "cli/each_model.h"
#include "hub/inventory.h"

namespace hearth::cli {

void add_rm(CLI::App& app) {
  const auto models = std::make_shared<std::vector<std::string>>();
  CLI::App* command = app.add_subcommand("rm", "Delete downloaded models");
  command->add_option("MODEL", *models, "A name as `list` shows it, ORG/REPO or ORG/REPO:FILE")->required();
  command->callback([models] {
    for_each_model(*models, [](const hub::ModelId& model) {
      hub::remove_model(model);
      prune_derived_cache();
      std::cout << "Removed " << model.text() << '\n';
    });
  });
}

}  // namespace hearth::cli
