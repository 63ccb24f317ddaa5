// Lemonade's routes that manage models. Its list of them is also OpenAI's.

#include <cmath>

#include "api/load_language_model.h"
#include "serve/lemonade/backends.h"
#include "serve/models/deletion.h"
#include "serve/models/registered_models.h"
#include "serve/net/request_body.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

std::string name_in(const Fields& fields) {
  return fields.required_text(fields.has("model") && !fields.has("model_name") ? "model" : "model_name");
}

HttpResponse success(const Model& model, std::string_view done, const Json& more = Json::object()) {
  Json body = {
      {"status", "success"}, {"message", std::format("{} model: {}", done, model.name)}, {"model_name", model.name}};
  body.update(more);
  return json_reply(body);
}

std::string recipe_of(const Model& model) {
  return std::string(model.kind() == hub::ModelKind::speech ? kRecipe : kLanguageRecipe);
}

/// A model that is not loaded has the engine and the context that it would get, memory allowing.
void add_language_details(const Core& core, const Model& model, Json& entry) {
  const formats::LanguageSummary summary = model.summary();
  if (summary.makes_embeddings) entry["labels"] = {"embeddings"};
  const bool is_relayed = !summary.unsupported.empty() || (model.is_gguf() && core.models.language_device() != "cpu");
  entry["engine"] = is_relayed ? "llama-server" : "hearth";
  if (summary.context_length > 0) {
    entry["max_context_window"] = summary.context_length;
    entry["context_length"] =
        api::context_length({.context_length = summary.context_length}, core.settings.model_options);
  }
  for (const ModelPool::Status& status : core.models.loaded()) {
    if (status.model.checkpoint() != model.checkpoint()) continue;
    entry.update({{"engine", engine_of_device(status.device)}, {"context_length", status.traits.context_length}});
  }
}

Json describe(const Core& core, const Model& model) {
  const std::optional<std::uint64_t> size = model.size();
  Json entry = {
      {"id", model.name},
      {"object", "model"},
      {"created", 0},
      {"owned_by", "hearth"},
      {"checkpoint", model.checkpoint()},
      {"recipe", recipe_of(model)},
      {"downloaded", size.has_value()},
      {"suggested", model.id && hub::display_name(*model.id) != model.id->text()},
      {"labels", model.kind() == hub::ModelKind::speech ? Json::array({"transcription", "realtime-transcription"})
                                                        : Json::array({"chat", "tool-calling"})}};
  if (model.kind() == hub::ModelKind::language) add_language_details(core, model, entry);
  if (model.sees_images()) entry["labels"].push_back("vision");
  if (size) entry["size"] = std::round(static_cast<double>(*size) / 1e6) / 1000;
  return entry;
}

HttpResponse list_models(Core& core, HttpRequest& request) {
  Json entries = Json::array();
  for (const Model& model : core.catalog.list(request.parameter("show_all") == "true"))
    entries.push_back(describe(core, model));
  return json_reply({{"object", "list"}, {"data", entries}});
}

HttpResponse show_model(Core& core, HttpRequest& request) {
  Json entry = describe(core, core.catalog.find(request.tail));
  entry["id"] = request.tail;
  return json_reply(entry);
}

HttpResponse load(Core& core, HttpRequest& request) {
  const Fields fields = read_json(request);
  const Model model = core.catalog.find(name_in(fields));
  request.record.model = model.name;
  const std::string recipe = recipe_of(model);
  if (!fields.text(recipe + "_args").value_or("").empty()) {
    refuse({400, "invalid_value", recipe + "_args"}, "'{}_args' is not supported: put options in each request", recipe);
  }
  const std::string backend = fields.text(recipe + "_backend").value_or("");
  const auto device =
      backend.empty() || backend == "auto"
          ? std::nullopt
          : std::optional(device_for_backend(core.models.backends(), backend, model.kind(), recipe + "_backend"));
  const std::optional<bool> pinned = fields.flag("pinned");
  const int wanted = fields.integer("ctx_size", -1, 1 << 30).value_or(0);
  const ModelPool::Lease lease = core.models.acquire(model, request.has_left(), device, wanted);
  if (const int held = lease->traits().context_length; held > 0 && wanted > held) {
    refuse({400, "invalid_value", "ctx_size"},
           "the context holds {} tokens, not {}: see the server's --context-length and --memory-budget", held, wanted);
  }
  if (pinned) core.models.set_pinned(model, *pinned);
  return success(model, "Loaded", {{"checkpoint", model.checkpoint()}, {"recipe", recipe}});
}

HttpResponse unload(Core& core, HttpRequest& request) {
  const Fields fields = read_json(request);
  if (fields.text("model_name").value_or(fields.text("model").value_or("")).empty()) {
    for (const ModelPool::Status& status : core.models.loaded()) core.models.unload(status.model);
    return json_reply({{"status", "success"}, {"message", "Unloaded all models"}});
  }
  const Model model = core.catalog.find_to_pull(name_in(fields));
  if (!core.models.unload(model)) refuse({404, "model_not_loaded"}, "the model '{}' is not loaded", model.name);
  return success(model, "Unloaded");
}

/// The model that a pull registers, if it registers one.
std::optional<Model> model_to_register(const Fields& fields) {
  const std::string checkpoint =
      fields.text("checkpoint").value_or(fields.object("checkpoints").text("main").value_or(""));
  if (checkpoint.empty()) return std::nullopt;
  constexpr std::size_t kLongestName = 100;
  const std::string name = name_in(fields);
  const auto is_plain = [](unsigned char c) { return c >= ' ' && c != '/' && c != ':'; };
  if (!name.starts_with(kRegisteredPrefix) || name == kRegisteredPrefix || name.size() > kLongestName ||
      !std::ranges::all_of(name, is_plain)) {
    refuse({400, "invalid_value", "model_name"}, "a new name is 'user.NAME', in {} bytes without '/' or ':', not '{}'",
           kLongestName, name);
  }
  fields.choice("recipe", {std::string(kRecipe), std::string(kLanguageRecipe)});
  return Model{name, hub::require_model_id(checkpoint)};
}

hub::DownloadCallback report_progress(const EventSender& send) {
  return throttled([&send](const DownloadProgress& progress) {
    send("progress", {{"file", progress.file},
                      {"file_index", progress.file_number},
                      {"total_files", progress.file_count},
                      {"bytes_downloaded", progress.bytes_done},
                      {"bytes_total", progress.bytes_total},
                      {"percent", 100 * progress.bytes_done / std::max<std::uint64_t>(progress.bytes_total, 1)}});
  });
}

/// Answers `done` after the download, or streams its progress first if the request asks for that.
HttpResponse download_reply(HttpRequest& request, const Fields& fields,
                            const std::function<void(const hub::DownloadCallback&)>& download, Json done) {
  if (fields.flag("stream") != true) {
    download({});
    return json_reply(done);
  }
  done["percent"] = 100;
  return event_reply(request.record, ErrorShape::bare, [download, done](const EventSender& send) {
    download(report_progress(send));
    send("complete", done);
  });
}

HttpResponse pull(Core& core, HttpRequest& request) try {
  const Fields fields = read_json(request);
  if (fields.flag("subscribe") == false)
    refuse({400, "invalid_value", "subscribe"}, "a pull cannot run in the background");
  const std::optional<Model> added = model_to_register(fields);
  const Model model = added ? *added : core.catalog.find_to_pull(name_in(fields));
  request.record.model = model.name;
  const auto download = [model, added](const hub::DownloadCallback& on_download) {
    model.fetch(hub::Reuse::if_intact, on_download);
    if (added) register_model(model.name, model.id);
  };
  return download_reply(
      request, fields, download,
      {{"status", "success"}, {"message", "Pulled model: " + model.name}, {"model_name", model.name}});
} catch (Refusal& refusal) {
  if (refusal.fault.status == 404) refusal.fault.status = 400;
  throw;
}

HttpResponse delete_model(Core& core, HttpRequest& request) try {
  const Model model = core.catalog.find_to_pull(name_in(read_json(request)));
  request.record.model = model.name;
  delete_downloaded_model(core, model);
  return success(model, "Deleted");
} catch (Refusal& refusal) {
  if (refusal.fault.status == 404) refusal.fault.status = 422;
  throw;
}

/// For Hearth's own devices there is only a check to make.
HttpResponse install(Core& core, HttpRequest& request) {
  const Fields fields = read_json(request);
  const std::string recipe = fields.choice("recipe", {std::string(kRecipe), std::string(kLanguageRecipe)});
  const std::string backend = fields.required_text("backend");
  const relay::Manager& manager = core.models.backends();
  const auto kind = recipe == kRecipe ? hub::ModelKind::speech : hub::ModelKind::language;
  const auto download = [&manager, managed = relay::backend_in(device_for_backend(manager, backend, kind, "backend")),
                         again = fields.flag("force") == true](const hub::DownloadCallback& on_download) {
    try {
      if (managed) manager.install(*managed, again, on_download);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      refuse({400, "backend_download_failed", "backend"}, "{}", error.what());
    }
  };
  return download_reply(request, fields, download, {{"status", "success"}, {"recipe", recipe}, {"backend", backend}});
}

}  // namespace

void add_lemonade_model_routes(Router& router, Core& core) {
  const auto add = [&](const char* method, const char* path, auto respond, ErrorShape errors) {
    router.add_versioned({method, path, std::bind_front(respond, std::ref(core)), errors});
  };
  add("GET", "/models", list_models, ErrorShape::envelope);
  add("GET", "/models/*", show_model, ErrorShape::envelope);
  add("POST", "/load", load, ErrorShape::envelope);
  add("POST", "/unload", unload, ErrorShape::bare);
  add("POST", "/pull", pull, ErrorShape::bare);
  add("POST", "/delete", delete_model, ErrorShape::bare);
  add("POST", "/install", install, ErrorShape::bare);
}

}  // namespace hearth::serve
