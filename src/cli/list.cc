#include <algorithm>
#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/byte_size.h"
#include "cli/commands.h"
#include "hub/inventory.h"

namespace hearth::cli {
namespace {

std::uint64_t size_on_disk(const hub::CachedModel& model) {
  std::uint64_t size = 0;
  for (const auto& file : model.files) size += std::filesystem::file_size(file);
  return size;
}

void print_json(const std::vector<hub::CachedModel>& models) {
  using Json = nlohmann::ordered_json;
  Json rows = Json::array();
  for (const hub::CachedModel& model : models) {
    rows.push_back({{"name", hub::display_name(model.id)},
                    {"id", model.id.text()},
                    {"size", size_on_disk(model)},
                    {"path", model.path.string()}});
  }
  // A path need not be UTF-8.
  std::cout << rows.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) << '\n';
}

void print_table(const std::vector<hub::CachedModel>& models) {
  std::size_t width = std::string_view("NAME").size();
  for (const hub::CachedModel& model : models) width = std::max(width, hub::display_name(model.id).size());
  const auto print_row = [&](std::string_view name, std::string_view size, std::string_view repository) {
    std::cout << std::format("{:{}}  {:>7}  {}\n", name, width, size, repository);
  };
  print_row("NAME", "SIZE", "REPOSITORY");
  for (const hub::CachedModel& model : models) {
    print_row(hub::display_name(model.id), byte_size(size_on_disk(model)), model.id.repository);
  }
}

}  // namespace

void add_list(CLI::App& app) {
  CLI::App* command = app.add_subcommand("list", "Show the downloaded models that are ready to use");
  const CLI::Option* json = command->add_flag("--json", "Print JSON instead of a table");
  command->callback([json] { (json->as<bool>() ? print_json : print_table)(hub::list_models()); });
}

}  // namespace hearth::cli
