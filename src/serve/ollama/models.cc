// Ollama's routes that list, fetch and delete models.

#include <openssl/sha.h>

#include "base/version.h"
#include "serve/models/deletion.h"
#include "serve/net/request_body.h"
#include "serve/ollama/keep_alive.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

std::string timestamp(std::chrono::system_clock::time_point time) {
  return std::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(time));
}

Json details(const Model& model, const formats::LanguageSummary& summary) {
  const auto count = static_cast<double>(summary.parameters);
  return {{"format", model.is_gguf() ? "gguf" : "safetensors"},
          {"family", summary.family},
          {"families", Json::array({summary.family})},
          {"parameter_size", count >= 1e9 ? std::format("{:.1f}B", count / 1e9) : std::format("{:.0f}M", count / 1e6)},
          {"quantization_level", summary.quantisation}};
}

/// Ollama's is that of a manifest, which clients only show and compare. This one changes when the model's files do.
std::string tag_digest(const Model& model) {
  const std::string identity =
      std::format("{} {} {}", model.checkpoint(), model.size().value_or(0), timestamp(model.modified()));
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(identity.data()), identity.size(), digest.data());
  std::string text;
  for (const unsigned char byte : digest) text += std::format("{:02x}", byte);
  return text;
}

Json describe_tag(const Model& model, std::uint64_t bytes) {
  return {{"name", model.name}, {"model", model.name},         {"modified_at", timestamp(model.modified())},
          {"size", bytes},      {"digest", tag_digest(model)}, {"details", details(model, model.summary())}};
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
    const bool stays = status.pinned || status.idle_limit.count() == 0;
    const auto left = (stays ? kForEver : status.idle_limit) - (Clock::now() - status.last_use);
    models.emplace_back(describe_tag(status.model, status.bytes))
        .update({{"context_length", status.traits.context_length},
                 {"size_vram", 0},
                 {"expires_at", timestamp(std::chrono::system_clock::now() + left)}});
  }
  return json_reply({{"models", models}});
}

/// Ollama's own program sends both, and leaves one empty.
std::string model_or_name(const Fields& fields) {
  return fields.required_text(fields.has("name") && fields.text("model").value_or("").empty() ? "name" : "model");
}

HttpResponse show(Core& core, HttpRequest& request) {
  const Model model = core.catalog.find(model_or_name(read_json(request)));
  if (!model.size()) refuse({404, "model_not_found"}, "the model '{}' has not been pulled", model.name);
  const formats::LanguageSummary summary = model.summary();
  Json capabilities = summary.makes_embeddings ? Json::array({"embedding"}) : Json::array({"completion", "tools"});
  if (model.sees_images()) capabilities.push_back("vision");
  const Json info = {{"general.architecture", summary.family},
                     {"general.parameter_count", summary.parameters},
                     {summary.family + ".context_length", summary.context_length}};
  return json_reply({{"details", details(model, summary)},
                     {"model_info", info},
                     {"capabilities", capabilities},
                     {"modified_at", timestamp(model.modified())}});
}

HttpResponse delete_tag(Core& core, HttpRequest& request) {
  const Model model = core.catalog.find_to_pull(model_or_name(read_json(request)));
  request.record.model = model.name;
  delete_downloaded_model(core, model);
  return json_reply({{"status", "success"}});
}

HttpResponse pull_tag(Core& core, HttpRequest& request) {
  const Fields fields = read_json(request);
  const Model model = core.catalog.find_to_pull(model_or_name(fields));
  request.record.model = model.name;
  if (fields.flag("stream") == false) {
    model.fetch(hub::Reuse::if_intact, {});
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
  add("DELETE", "/api/delete", delete_tag);
}

}  // namespace hearth::serve
