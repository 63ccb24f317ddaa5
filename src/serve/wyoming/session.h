#pragma once

#include "serve/core.h"
#include "serve/net/connection.h"

namespace hearth::serve {

/// Answers one client up to its transcript or an error. Home Assistant notices an error only by the closing.
void serve_wyoming(Connection& connection, Core& core);

std::string wyoming_error_bytes(const Refusal& refusal);

}  // namespace hearth::serve
