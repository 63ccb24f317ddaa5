// The half of ModelPool that chooses a model's device and engine, and loads it.

#include "api/devices.h"
#include "api/load_language_model.h"
#include "base/caller.h"
#include "base/fail.h"
#include "serve/log.h"
#include "serve/models/language_device.h"
#include "serve/models/model_pool.h"
#include "serve/telemetry.h"

namespace hearth::serve {
namespace {

std::filesystem::path download(const Model& model) {
  if (!model.size()) log("downloading {}", model.name);
  return model.fetch(hub::Reuse::if_whole, {});
}

}  // namespace

ModelPool::Lease ModelPool::acquire(const Model& model, const HasLeft& has_left, std::optional<std::string> device,
                                    int wanted_context) try {
  if (Lease found = lease_loaded(model, device, wanted_context)) return found;
  const Caller caller(has_left, log_warning);
  // The choice of device depends on the kind of model and on its architecture, which may take its files to tell.
  const bool is_relayed_speech = relay::backend_in(options_.device) && model.id && backends_.has_model(*model.id);
  if (model.is_gguf() || (!device && !model.known_kind() && !is_relayed_speech)) download(model);
  Slot slot{{.model = model, .device = device_for(model, device)}};
  slot.is_device_implied = !device && is_language_device_implied_ && slot.device == language_device_;
  const std::function<void(Slot&)> load = prepare(slot, wanted_context, has_left);
  if (device) device = slot.device;
  const auto turn = lock_unless_cancelled(loading_);
  if (Lease found = lease_loaded(model, device, wanted_context)) return found;
  const auto start = Clock::now();
  load(slot);
  log("loaded {} on {} in {:.2f}s", model.name, slot.running_on(), seconds_since(start));
  return admit(std::move(slot));
} catch (const Refusal&) {
  throw;
} catch (const Cancelled&) {
  throw;
} catch (const Error& error) {
  refuse({422, "model_load_error", "model", model.name}, "{}", error.what());
}

std::string ModelPool::device_for(const Model& model, const std::optional<std::string>& asked) const {
  if (asked) return device_that_runs(model, *asked);
  if (const Lock lock(mutex_); chosen_devices_.contains(model.checkpoint()))
    return chosen_devices_.at(model.checkpoint());
  if (model.kind() == hub::ModelKind::speech) return options_.device;
  if (language_device_ != "cpu" && model.is_gguf()) return language_device_;
  if (language_device_ != "cpu") {
    log("warning: {} will run on cpu, since {} reads only GGUF files", model.name, language_device_);
  } else if (is_language_device_implied_ && options_.device != "cpu" && options_.device != "auto") {
    log("warning: {} will run on cpu, since {} runs only speech models", model.name, options_.device);
  }
  return device_that_runs(model, "cpu");
}

std::function<void(ModelPool::Slot&)> ModelPool::prepare(Slot& slot, int wanted_context, const HasLeft& has_left) {
  const Model& model = slot.model;
  if (slot.device.starts_with(relay::kLlamaPrefix)) {
    if (const auto launch = prepare_llama(slot))
      return [=, this](Slot& target) { load_llama(target, *launch, wanted_context, has_left); };
  }
  if (const auto backend = relay::backend_in(slot.device)) {
    auto managed = std::make_shared<std::unique_ptr<relay::ManagedWhisper>>(
        backends_.prepare(*backend, model.id, model.path, options_.threads, {}));
    return [this, managed, has_left](Slot& target) {
      if (is_exclusive(target.device)) refuse_if_pinned_on(target.device, target.model);
      make_room(target.model, target.bytes = (*managed)->expected_memory());
      (*managed)->start(has_left);
      target.engine = std::make_unique<LoadedModel>(target.model, std::move(*managed));
    };
  }
  return [this, wanted_context, path = download(model)](Slot& target) {
    target.model.kind() == hub::ModelKind::speech ? load_speech(target, path)
                                                  : load_language(target, path, wanted_context);
  };
}

std::optional<relay::ManagedLlama::Launch> ModelPool::prepare_llama(Slot& slot) const {
  const Model& model = slot.model;
  if (!model.is_gguf()) fail<OptionError>("{} reads only GGUF files, and {} is none", slot.device, model.name);
  const formats::LanguageSummary summary = model.summary();
  for (;;) {
    try {
      relay::ManagedLlama::Launch launch = backends_.prepare_llama(slot.device, options_.threads, {});
      launch.model = download(model);
      launch.summary = summary;
      log("{} runs in llama-server{}", model.name, summary.unsupported.empty() ? "" : ": " + summary.unsupported);
      return launch;
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      if (!std::exchange(slot.is_device_implied, false))
        fail("{} cannot be used: {}{}", slot.device, error.what(),
             summary.unsupported.empty() ? "" : ". Nor can Hearth's own engine: " + summary.unsupported);
      log("warning: {} will run on cpu, since {} cannot be used: {}", model.name, slot.device, error.what());
    }
    slot.device = device_that_runs(model, "cpu");
    if (slot.device == "cpu") return std::nullopt;
  }
}

void ModelPool::load_speech(Slot& slot, const std::filesystem::path& path) {
  ModelOptions options = options_;
  options.device = slot.device;
  slot.is_device_auto = slot.device == "auto";
  slot.device = api::choose_speech_device(options).name;
  auto recognizer =
      api::open_recognizer(path, options, [&](std::uint64_t bytes) { make_room(slot.model, slot.bytes = bytes); });
  // Other devices compile on first use. The first command should neither wait for that nor find that it fails.
  if (slot.device != "cpu") recognizer->warm_up();
  slot.engine = std::make_unique<LoadedModel>(slot.model, std::move(recognizer));
}

void ModelPool::load_language(Slot& slot, const std::filesystem::path& path, int wanted_context) {
  const formats::LanguageCheckpoint checkpoint = formats::open_language_checkpoint(path);
  const auto options_with = [&](const FittedContext& context) {
    ModelOptions options = options_;
    options.device = slot.device;
    options.precision = chat_precision_.value_or(options.precision);
    options.static_shapes = false;
    options.context_length = context.tokens;
    if (context.is_tight && options.cache_tokens == 0) options.cache_tokens = context.tokens;
    return options;
  };
  const FittedContext context = reserve_context(
      slot, checkpoint.config.context_length, wanted_context,
      [&](const FittedContext& tried) { return api::expected_memory(checkpoint, options_with(tried)); });
  slot.engine = std::make_unique<LoadedModel>(slot.model, api::load_language_model(checkpoint, options_with(context)));
}

void ModelPool::load_llama(Slot& slot, relay::ManagedLlama::Launch launch, int wanted_context,
                           const HasLeft& has_left) {
  // An embedding model's batch is as long as its context, and its working memory grows with that.
  constexpr int kModestContext = 4096;
  int trained = launch.summary.context_length > 0 ? launch.summary.context_length : kModestContext;
  if (launch.summary.makes_embeddings) trained = std::min(trained, std::max(wanted_context, kModestContext));
  launch.context_length = reserve_context(slot, trained, wanted_context, [&](const FittedContext& tried) {
                            launch.context_length = tried.tokens;
                            return relay::ManagedLlama::expected_memory(launch);
                          }).tokens;
  slot.engine =
      std::make_unique<LoadedModel>(slot.model, std::make_unique<relay::ManagedLlama>(std::move(launch), has_left));
}

FittedContext ModelPool::reserve_context(Slot& slot, int trained, int wanted,
                                         const std::function<std::uint64_t(const FittedContext&)>& memory_with) {
  take_place_of_copy(slot);
  const int usual = api::context_length({.context_length = trained}, options_);
  const bool is_fixed = options_.context_length > 0;
  const FittedContext context =
      is_fixed ? FittedContext{usual} : fit_context({usual, std::min(wanted, trained)}, room(), memory_with);
  make_room(slot.model, slot.bytes = memory_with(context));
  if (context.tokens < usual) {
    log("warning: {} gets a context of {} tokens and not {}, to fit a --memory-budget of {} MB", slot.model.name,
        context.tokens, usual, budget_ / kMegabyte);
  }
  if (!is_fixed && context.tokens < trained) slot.settled_context = std::max(context.tokens, wanted);
  return context;
}

void ModelPool::take_place_of_copy(Slot& slot) {
  Lock lock(mutex_);
  for (Slot& other : slots_) {
    if (other.retired || other.device != slot.device || other.model.checkpoint() != slot.model.checkpoint()) continue;
    slot.pinned = other.pinned;
    retire(other, "a request asks for a longer context");
  }
  free_retired(std::move(lock));
}

MemoryRoom ModelPool::room() const {
  const Lock lock(mutex_);
  MemoryRoom left{budget_, budget_};
  for (const Slot& slot : slots_) {
    left.free -= std::min(left.free, slot.bytes);
    if (slot.pinned) left.at_most -= std::min(left.at_most, slot.bytes);
  }
  return left;
}

}  // namespace hearth::serve
