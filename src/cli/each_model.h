#pragma once

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "base/fail.h"
#include "cli/notes.h"
#include "hub/model_name.h"

namespace hearth::cli {

/// Calls `action` with each named model. A name that means nothing stops the command before it starts; a model that
/// fails is reported, and the others are still done.
template <typename Action>
void for_each_model(const std::vector<std::string>& names, const Action& action) {
  std::vector<hub::ModelId> models;
  models.reserve(names.size());
  for (const std::string& name : names) models.push_back(hub::require_model_id(name));
  bool failed = false;
  for (const hub::ModelId& model : models) {
    try {
      action(model);
    } catch (const std::exception& error) {
      print_note(message_of(error));
      failed = true;
    }
  }
  if (failed) throw CLI::RuntimeError(1);
}

}  // namespace hearth::cli
