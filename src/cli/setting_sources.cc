#include "cli/setting_sources.h"

#include <toml++/toml.h>

#include <set>

#include "base/environment.h"
#include "base/fail.h"
#include "base/text.h"
#include "formats/text_file.h"

namespace hearth::cli {
namespace {

void apply(CLI::Option& option, const std::vector<std::string>& values, std::string_view source) try {
  if (option.count() > 0) return;
  option.add_result(values);
  option.run_callback();
} catch (const CLI::Error& error) {
  fail<OptionError>("{}: {}", source, error.what());
}

toml::table read_toml(const std::filesystem::path& path) try {
  return toml::parse(formats::read_text(path));
} catch (const toml::parse_error& error) {
  fail<OptionError>("{}: line {} is not TOML: {}", path.string(), error.source().begin.line, error.description());
}

std::string as_argument(const toml::node& value, std::string_view source) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
  fail<OptionError>("{}: a value must be text, a whole number, true or false", source);
}

}  // namespace

void apply_environment(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (!option->get_configurable()) continue;
    std::string name = "HEARTH_" + replaced(option->get_single_name(), "-", "_");
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    const std::optional<std::string> value = environment_variable(name.c_str());
    if (!value) continue;
    std::vector<std::string> values = {*value};
    if (option->get_items_expected_max() > 1) values = CLI::detail::split(*value, ',');
    for (std::string& each : values) each = trim(each);
    apply(*option, values, name);
  }
}

void apply_settings_file(CLI::App& command, const std::filesystem::path& path) {
  const toml::table settings = read_toml(path);
  std::set<const CLI::Option*> seen;
  for (const auto& [key, value] : settings) {
    const std::string source = std::format("{}: line {}", path.string(), value.source().begin.line);
    if (value.is_table()) fail<OptionError>("{}: has a section [{}], but takes none", source, key.str());
    CLI::Option* option = command.get_option_no_throw("--" + replaced(lower_case(key), "_", "-"));
    if (option == nullptr || !option->get_configurable()) {
      fail<OptionError>("{}: there is no setting '{}'", source, key.str());
    }
    if (!seen.insert(option).second) fail<OptionError>("{}: sets '{}' twice", source, key.str());
    std::vector<std::string> values;
    if (const toml::array* list = value.as_array()) {
      for (const toml::node& item : *list) values.push_back(as_argument(item, source));
    } else {
      values.push_back(as_argument(value, source));
    }
    if (!values.empty()) apply(*option, values, source);
  }
}

}  // namespace hearth::cli
