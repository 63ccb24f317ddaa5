#include "api/devices.h"

#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.h"

namespace hearth::cli {

void add_devices(CLI::App& app) {
  CLI::App* command = app.add_subcommand("devices", "Show the devices that can run models, best first");
  const CLI::Option* json = command->add_flag("--json", "Print JSON instead of a table");
  command->callback([json] {
    auto rows = nlohmann::ordered_json::array();
    std::string table = std::format("{:14}{}\n", "NAME", "DESCRIPTION");
    for (const api::Device& device : api::usable_devices()) {
      rows.push_back({{"name", device.name}, {"description", device.description}});
      table += std::format("{:14}{}\n", device.name, device.description);
    }
    std::cout << (json->as<bool>() ? rows.dump(2) + '\n' : table);
  });
}

}  // namespace hearth::cli
