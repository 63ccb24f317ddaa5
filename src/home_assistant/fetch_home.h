#pragma once

#include <string>
#include <vector>

#include "commands/home.h"
#include "home_assistant/connection.h"

namespace hearth::home_assistant {

struct FetchedHome {
  commands::Home home;
  /// Why each name or sentence that Hearth cannot use was left out.
  std::vector<std::string> omissions;
};

/// The entities that are exposed to Assist, the areas and floors, and the sentences of automations and scripts.
FetchedHome fetch_home(Connection& connection);

/// Asks for an event whenever any of that may have changed.
void subscribe_to_changes(Connection& connection);

}  // namespace hearth::home_assistant
