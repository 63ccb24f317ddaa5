#pragma once

#include <string>
#include <vector>

#include "commands/document.h"

namespace hearth::commands {

/// What Home Assistant's templates call {floor}, {area} and {name}.
struct Home {
  struct Thing {
    std::string name;
    std::vector<std::string> aliases;
    /// For an entity, such as "light".
    std::string domain;

    bool operator==(const Thing&) const = default;
  };

  std::vector<Thing> floors;
  std::vector<Thing> areas;
  std::vector<Thing> entities;
  /// The templates of automations' sentence triggers. They belong to no language, and each of their lists is a
  /// wildcard.
  std::vector<std::string> triggers;
  /// For audio whose language is neither given nor detected. May be empty.
  std::string language;

  bool operator==(const Home&) const = default;

  /// With the aliases.
  std::vector<std::string> names() const;
};

/// Reads a home file. Any fault is an OptionError with its line.
Home home_from(const Entry& file);

}  // namespace hearth::commands
