#pragma once

#include "serve/settings.h"

namespace hearth::serve {

/// Serves until SIGTERM or SIGINT, and then lets running requests finish. Call it before any other thread starts.
void run_server(const Settings& settings);

}  // namespace hearth::serve
