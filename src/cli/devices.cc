#include "api/devices.h"

#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/model_flags.h"

namespace hearth::cli {

void add_devices(CLI::App& app) {
  CLI::App* command =
      app.add_subcommand("devices", "Show the devices that can run models, best first, and those that cannot");
  const CLI::Option* json = command->add_flag("--json", "Print JSON instead of a table");
  command->callback([json] {
    auto rows = nlohmann::ordered_json::array();
    std::string table = std::format("{:16}{:12}{}\n", "NAME", "STATE", "DESCRIPTION");
    const auto add = [&](const std::string& name, std::string_view state, const std::string& description) {
      rows.push_back({{"name", name}, {"description", description}, {"usable", state != "unusable"}, {"state", state}});
      table += std::format("{:16}{:12}{}\n", name, state, description);
    };
    const api::Device best = api::choose_speech_device(ModelFlags().reporting(/*quiet=*/false));
    for (const api::Device& device : api::usable_devices()) {
      const bool is_software = device.kind == graph::DeviceKind::software;
      const auto failed = std::ranges::find(best.passed_over, device.name, &api::MissingDevice::name);
      if (failed != best.passed_over.end()) {
        add(device.name, "failed", std::format("{}: {}", device.description, failed->reason));
      } else {
        add(device.name, device.name == best.name ? "auto" : is_software ? "for tests" : "usable", device.description);
      }
    }
    for (const auto& [name, reason] : api::missing_devices()) add(name, "unusable", reason);
    std::cout << (json->as<bool>() ? rows.dump(2) + '\n' : table);
  });
}

}  // namespace hearth::cli
