#pragma once

#include "commands/command_set.h"

namespace hearth::testing {

inline commands::Sentences sentences_of(const std::string& yaml) {
  return commands::sentences_from(commands::parse_yaml(yaml, "mine.yaml"));
}

/// One intent for each template, named after its index. `more` is further YAML.
inline std::shared_ptr<commands::CommandSet> command_set_of(const std::vector<std::string>& templates,
                                                            const std::string& more = "") {
  std::string yaml = "language: en\nintents:\n";
  for (std::size_t index = 0; index < templates.size(); ++index)
    yaml += "  I" + std::to_string(index) + ": {data: [{sentences: [\"" + templates[index] + "\"]}]}\n";
  return std::make_shared<commands::CommandSet>(std::nullopt, std::vector{sentences_of(yaml + more)});
}

}  // namespace hearth::testing
