#pragma once

#include <atomic>

#include "serve/log.h"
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
  WarningLog warnings;
  home_assistant::CommandSource commands{settings.commands, settings.language,
                                         [](const std::string& line) { log("{}", line); }};
  /// Uploads and prompts that are being received or worked on.
  std::atomic<int> queued = 0;
  /// Whether the models named at the start are loaded.
  std::atomic<bool> ready = false;
  int http_port = 0;
};

/// A place in the queue, for as long as it lives. With none free, it is a Refusal.
class QueuePlace {
 public:
  explicit QueuePlace(Core& core) : queued_(core.queued) {
    if (++queued_ <= core.settings.max_requests) return;
    --queued_;
    refuse({429, "queue_full"}, "the server has {} requests in hand, its --max-queue: try again shortly",
           core.settings.max_requests);
  }
  QueuePlace(const QueuePlace&) = delete;
  ~QueuePlace() { --queued_; }

 private:
  std::atomic<int>& queued_;
};

}  // namespace hearth::serve
