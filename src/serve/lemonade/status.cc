// Lemonade's routes that only report: health, stats and system-info.

#include "api/devices.h"
#include "base/machine.h"
#include "base/version.h"
#include "hub/settings.h"
#include "serve/lemonade/backends.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

Json describe(const ModelPool::Status& status, const relay::Manager& manager) {
  const BackendLabel backend = backend_of_device(manager, status.device);
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const bool hears = status.traits.speech.has_value();
  return {
      {"model_name", status.model.name},
      {"checkpoint", status.model.checkpoint()},
      {"last_use", now.count() - seconds_since(status.last_use)},
      {"type", hears                            ? "transcription"
               : status.traits.makes_embeddings ? "embedding"
                                                : "llm"},
      {"device", backend.kind},
      {"pinned", status.pinned},
      {"is_busy", status.users > 0},
      {"recipe", hears ? kRecipe : kLanguageRecipe},
      {"recipe_options", hears ? Json{{"whispercpp_backend", backend.name}}
                               : Json{{"llamacpp_backend", backend.name}, {"ctx_size", status.traits.context_length}}},
      {"pid", status.pid},
      {"engine", engine_of_device(status.device)},
      {"hearth_device", status.device},
      {"memory_bytes", status.bytes}};
}

Json health(const Core& core) {
  const std::vector<ModelPool::Status> loaded = core.models.loaded();
  Json models = Json::array();
  for (const ModelPool::Status& status : loaded) models.push_back(describe(status, core.models.backends()));
  const auto pinned = [&](const char* type) {
    return std::ranges::count_if(models,
                                 [&](const Json& model) { return model["pinned"] == true && model["type"] == type; });
  };
  return {{"status", "ok"},
          {"version", kVersion},
          {"model_loaded", loaded.empty() ? Json() : Json(loaded.front().model.name)},
          {"all_models_loaded", models},
          {"max_models", {{"transcription", -1}, {"llm", -1}}},
          {"pinned_models", {{"transcription", pinned("transcription")}, {"llm", pinned("llm")}}},
          {"websocket_port", core.http_port},
          {"memory_budget_bytes", core.models.budget()}};
}

Json stats(const Core& core) {
  const auto [count, last, total] = core.telemetry.totals();
  // A reply's speed leaves out its prompt and its first token.
  const bool is_reply = last.audio_seconds == 0;
  const double seconds = last.seconds - (is_reply ? last.first_text_seconds : 0);
  return {
      {"time_to_first_token", last.first_text_seconds},
      {"tokens_per_second", seconds > 0 ? static_cast<double>(last.output_tokens - (is_reply ? 1 : 0)) / seconds : 0},
      {"input_tokens", last.prompt_tokens},
      {"output_tokens", last.output_tokens},
      {"prompt_tokens", last.prompt_tokens},
      {"cache_tokens", last.cached_tokens},
      {"request_count_total", count},
      {"input_tokens_total", total.prompt_tokens},
      {"output_tokens_total", total.output_tokens},
      {"prompt_tokens_total", total.prompt_tokens},
      {"cache_tokens_total", total.cached_tokens},
      {"audio_seconds", last.audio_seconds},
      {"wait_seconds", last.seconds},
      {"audio_seconds_total", total.audio_seconds}};
}

Json model_storage() {
  const std::filesystem::path root = hub::cache_root();
  std::filesystem::path existing = std::filesystem::absolute(root);
  std::error_code ignored;
  while (!std::filesystem::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
  const std::filesystem::space_info space = std::filesystem::space(existing);
  return {{"path", root.string()},
          {"used_bytes", space.capacity - space.free},
          {"total_bytes", space.capacity},
          {"free_bytes", space.available}};
}

Json describe_backend(const relay::Manager& manager, const relay::Backend& backend, const std::string& name,
                      hub::ModelKind kind) {
  Json entry = {{"devices", Json::array({backend.kind})}, {"state", "installed"}, {"message", ""}, {"action", ""}};
  try {
    const auto managed = relay::backend_in(device_for_backend(manager, name, kind, ""));
    if (managed && !manager.has_own_binary(*managed)) entry["version"] = backend.release;
    if (managed && !manager.is_installed(*managed))
      entry.update({{"state", "installable"}, {"action", "POST /api/v1/install"}});
  } catch (const Refusal& refusal) {
    entry.update({{"state", "unsupported"}, {"message", refusal.what()}});
  }
  return entry;
}

Json describe_recipe(const relay::Manager& manager, hub::ModelKind kind, const std::string& default_device) {
  Json recipe = {{"default_backend", backend_of_device(manager, default_device).name}};
  for (const auto& [name, backend] : manager.backends()) {
    // For language models, a back end that only whisper-server has is listed as unsupported.
    const std::string bare = name.substr(name.find(':') + 1);
    const bool is_its_own = backend.is_llama() == (kind == hub::ModelKind::language);
    if (is_its_own || (kind == hub::ModelKind::language && !recipe["backends"].contains(bare)))
      recipe["backends"][bare] = describe_backend(manager, backend, bare, kind);
  }
  return recipe;
}

Json system_info(const Core& core) {
  const relay::Manager& manager = core.models.backends();
  const ModelOptions& options = core.settings.model_options;
  const std::string default_name = options.device == "auto" ? api::choose_speech_device(options).name : options.device;
  Json usable = Json::array();
  for (const api::Device& device : api::usable_devices(options.threads)) {
    usable.push_back({{"name", device.name}, {"description", device.description}});
  }
  const Json cpu = {{"name", processor_name()},
                    {"cores", default_thread_count()},
                    {"threads", std::thread::hardware_concurrency()},
                    {"available", true},
                    {"family", architecture()}};
  return {{"OS Version", operating_system()},
          {"Processor", processor_name()},
          {"Physical Memory", std::format("{:.2f} GB", static_cast<double>(usable_memory()) / (1 << 30))},
          {"model_storage", model_storage()},
          {"devices",
           {{"cpu", cpu},
            {"amd_gpu", Json::array()},
            {"nvidia_gpu", Json::array()},
            {"amd_npu", {{"available", !matching_paths("/sys/bus/pci/drivers/amdxdna/0*").empty()}}}}},
          {"recipes",
           {{kRecipe, describe_recipe(manager, hub::ModelKind::speech, default_name)},
            {kLanguageRecipe, describe_recipe(manager, hub::ModelKind::language, core.models.language_device())}}},
          {"hearth_devices", usable}};
}

}  // namespace

void add_lemonade_status_routes(Router& router, Core& core) {
  for (const auto& [path, report] :
       {std::pair{"/health", &health}, {"/stats", &stats}, {"/system-info", &system_info}}) {
    router.add_versioned({"GET", path, [&core, report](HttpRequest&) { return json_reply(report(core)); }});
  }
}

}  // namespace hearth::serve
