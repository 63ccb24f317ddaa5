// Ollama's routes that list and fetch models.

#include "base/version.h"
#include "serve/net/request_body.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

Json details(const Model& model) {
  return {{"format", model.checkpoint().ends_with(".gguf") ? "gguf" : "safetensors"}};
}

Json describe_tag(const Model& model, std::uint64_t bytes) {
  return {{"name", model.name}, {"model", model.name}, {"size", bytes}, {"details", details(model)}};
}

HttpResponse list_tags(Core& core, HttpRequest&) {
  Json models = Json::array();
  for (const Model& model : core.catalog.list(false)) {
    if (model.kind() == hub::ModelKind::language) models.push_back(describe_tag(model, model.size().value_or(0)));
  }
  return json_reply({{"models", models}});
}

HttpResponse list_loaded(Core& core, HttpRequest&) {
  Json models = Json::array();
  for (const ModelPool::Status& status : core.models.loaded()) {
    if (status.traits.context_length == 0) continue;
    models.emplace_back(describe_tag(status.model, status.bytes))["context_length"] = status.traits.context_length;
  }
  return json_reply({{"models", models}});
}

std::string model_or_name(const Fields& fields) {
  return fields.required_text(fields.has("name") && !fields.has("model") ? "name" : "model");
}

HttpResponse show(Core& core, HttpRequest& request) {
  const Model model = core.catalog.find(model_or_name(read_json(request)));
  if (!model.size()) refuse({404, "model_not_found"}, "the model '{}' has not been pulled", model.name);
  Json capabilities = Json::array({"completion", "tools"});
  if (model.sees_images()) capabilities.push_back("vision");
  return json_reply({{"details", details(model)}, {"model_info", Json::object()}, {"capabilities", capabilities}});
}

HttpResponse pull_tag(Core& core, HttpRequest& request) {
  const Fields fields = read_json(request);
  const Model model = core.catalog.find_to_pull(model_or_name(fields));
  request.record.model = model.name;
  if (fields.flag("stream") == false) {
    model.fetch(hub::Reuse::if_intact, stop_download_when(request.has_left()));
    return json_reply({{"status", "success"}});
  }
  return json_lines_reply(request.record, [model](const EventSender& send) {
    model.fetch(hub::Reuse::if_intact, throttled([&](const DownloadProgress& progress) {
                  send("", {{"status", "pulling " + progress.file},
                            {"digest", progress.file},
                            {"total", progress.bytes_total},
                            {"completed", progress.bytes_done}});
                }));
    send("", {{"status", "success"}});
  });
}

HttpResponse version(Core&, HttpRequest&) { return json_reply({{"version", kVersion}}); }

}  // namespace

void add_ollama_model_routes(Router& router, Core& core) {
  const auto add = [&](const char* method, const char* path, auto respond) {
    router.add({method, path, std::bind_front(respond, std::ref(core)), ErrorShape::bare});
  };
  add("GET", "/api/tags", list_tags);
  add("GET", "/api/ps", list_loaded);
  add("GET", "/api/version", version);
  add("POST", "/api/show", show);
  add("POST", "/api/pull", pull_tag);
}

}  // namespace hearth::serve
