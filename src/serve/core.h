#pragma once

#include <atomic>

#include "serve/models/catalog.h"
#include "serve/models/model_pool.h"
#include "serve/settings.h"
#include "serve/telemetry.h"

namespace hearth::serve {

/// What all protocols share.
struct Core {
  const Settings& settings;
  Catalog catalog{settings};
  ModelPool models{settings, catalog.startup_models()};
  Telemetry telemetry;
  /// Uploads that are being received or transcribed.
  std::atomic<int> uploads = 0;
  /// Whether the models named at the start are loaded.
  std::atomic<bool> ready = false;
  int http_port = 0;
};

}  // namespace hearth::serve
