#include "base/machine.h"
#include "serve/log.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

HttpResponse metrics(const Core& core) {
  const std::vector<ModelPool::Status> loaded = core.models.loaded();
  int users = 0;
  for (const ModelPool::Status& status : loaded) users += status.users;
  return {200, "text/plain; version=0.0.4; charset=utf-8",
          core.telemetry.metrics() +
              metric("queued_requests", "Uploads and prompts that are being received or worked on.", core.queued) +
              metric("active_requests", "Uploads, live turns and prompts that are using a model.", users) +
              metric("dropped_log_lines_total", "Lines that nobody was reading.", dropped_log_lines()) +
              metric("loaded_models", "Models in memory.", loaded.size()) +
              metric("resident_memory_bytes", "The process's resident memory.", resident_memory())};
}

}  // namespace

void add_monitoring_routes(Router& router, Core& core) {
  const auto health = [&core](HttpRequest&) {
    return core.ready ? json_reply({{"status", "ok"}}) : json_reply({{"status", "loading model"}}, 503);
  };
  router.add({.method = "GET", .path = "/health", .respond = health, .needs_key = false});
  const auto live = [](HttpRequest&) { return json_reply({{"status", "ok"}}); };
  router.add({.method = "GET", .path = "/live", .respond = live, .needs_key = false});
  router.add({"GET", "/metrics", [&core](HttpRequest&) { return metrics(core); }});
}

}  // namespace hearth::serve
