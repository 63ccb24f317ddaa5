#include "serve/models/model_pool.h"

#include <malloc.h>

#include <algorithm>

#include "api/devices.h"
#include "api/load_language_model.h"
#include "base/machine.h"
#include "serve/log.h"
#include "serve/telemetry.h"

namespace hearth::serve {

using namespace std::chrono_literals;

namespace {

std::filesystem::path download(const Model& model, const HasLeft& has_left) {
  if (!model.size()) log("downloading {}", model.name);
  return model.fetch(hub::Reuse::if_whole, stop_download_when(has_left));
}

}  // namespace

ModelPool::ModelPool(const Settings& settings, std::vector<Model> kept)
    : options_(settings.model_options),
      chat_precision_(settings.chat_precision),
      budget_(settings.memory_budget > 0 ? settings.memory_budget : usable_memory() / 4 * 3),
      idle_unload_(settings.idle_unload),
      kept_(std::move(kept)),
      backends_(settings.backends, [](const std::string& how) { log("warning: {}", how); }) {
  api::check_model_options(options_);
  // Each of these fails for a device that cannot be used.
  if (const auto backend = relay::backend_in(options_.device)) {
    backends_.is_installed(*backend);
  } else {
    api::choose_speech_device(options_);
  }
  options_.on_warning = [](const std::string& warning) { log("warning: {}", warning); };
  if (idle_unload_ > 0s) janitor_ = std::jthread([this](const std::stop_token& stop) { unload_idle_models(stop); });
}

ModelPool::Lease ModelPool::acquire(const Model& model, const HasLeft& has_left,
                                    const std::optional<std::string>& device, int wanted_context) try {
  if (Lease found = lease_loaded(model, device, wanted_context)) return found;
  // The choice of device depends on the kind of model, which may take its files to tell.
  if (!device && !model.known_kind() && !(relay::backend_in(options_.device) && backends_.has_model(*model.id)))
    download(model, has_left);
  Slot slot{{.model = model, .device = device ? *device : device_for(model)}};
  const std::function<void(Slot&)> load = prepare(model, slot.device, wanted_context, has_left);
  std::unique_lock turn(loading_, std::defer_lock);
  while (!turn.try_lock_for(20ms)) {
    if (has_left && has_left()) throw Cancelled();
  }
  if (Lease found = lease_loaded(model, device, wanted_context)) return found;
  const auto start = Clock::now();
  load(slot);
  log("loaded {} on {} in {:.2f}s", model.name, slot.device, seconds_since(start));
  return admit(std::move(slot));
} catch (const Refusal&) {
  throw;
} catch (const Cancelled&) {
  throw;
} catch (const Error& error) {
  refuse({422, "model_load_error", "model", model.name}, "{}", error.what());
}

std::string ModelPool::device_for(const Model& model) const {
  if (model.kind() == hub::ModelKind::language) {
    if (options_.device != "cpu" && options_.device != "auto")
      log("warning: {} will run on cpu, since {} runs only speech models", model.name, options_.device);
    return "cpu";
  }
  if (const Lock lock(mutex_); chosen_devices_.contains(model.checkpoint()))
    return chosen_devices_.at(model.checkpoint());
  return relay::backend_in(options_.device) ? options_.device : api::choose_speech_device(options_).name;
}

std::function<void(ModelPool::Slot&)> ModelPool::prepare(const Model& model, const std::string& device,
                                                         int wanted_context, const HasLeft& has_left) {
  if (const auto backend = relay::backend_in(device)) {
    auto managed = std::make_shared<std::unique_ptr<relay::ManagedWhisper>>(
        backends_.prepare(*backend, model.id, model.path, options_.threads, stop_download_when(has_left)));
    return [this, managed, has_left](Slot& slot) {
      if (is_exclusive(slot.device)) refuse_if_pinned_on(slot.device, slot.model);
      make_room(slot.model, slot.bytes = (*managed)->expected_memory());
      (*managed)->start(has_left);
      slot.engine = std::make_unique<LoadedModel>(slot.model, std::move(*managed));
    };
  }
  return [this, wanted_context, path = download(model, has_left)](Slot& slot) {
    slot.model.kind() == hub::ModelKind::speech ? load_speech(slot, path) : load_language(slot, path, wanted_context);
  };
}

void ModelPool::load_speech(Slot& slot, const std::filesystem::path& path) {
  ModelOptions options = options_;
  options.device = slot.device;
  auto recognizer =
      api::open_recognizer(path, options, [&](std::uint64_t bytes) { make_room(slot.model, slot.bytes = bytes); });
  // Other devices compile on first use. The first command should neither wait for that nor find that it fails.
  if (slot.device != "cpu") recognizer->warm_up();
  slot.engine = std::make_unique<LoadedModel>(slot.model, std::move(recognizer));
}

void ModelPool::load_language(Slot& slot, const std::filesystem::path& path, int wanted_context) {
  ModelOptions asked = options_;
  asked.device = slot.device;
  asked.precision = chat_precision_.value_or(asked.precision);
  asked.static_shapes = false;
  const formats::LanguageCheckpoint checkpoint = formats::open_language_checkpoint(path);
  take_place_of_copy(slot);
  const ModelOptions options = with_fitting_context(checkpoint, asked, wanted_context, room());
  make_room(slot.model, slot.bytes = api::expected_memory(checkpoint, options));
  if (const int usual = api::context_length(checkpoint.config, asked); options.context_length < usual) {
    log("warning: {} gets a context of {} tokens and not {}, to fit a --memory-budget of {} MB", slot.model.name,
        options.context_length, usual, budget_ / kMegabyte);
  }
  if (asked.context_length == 0 && options.context_length < checkpoint.config.context_length)
    slot.settled_context = std::max(options.context_length, wanted_context);
  slot.engine = std::make_unique<LoadedModel>(slot.model, api::load_language_model(checkpoint, options));
}

void ModelPool::take_place_of_copy(Slot& slot) {
  Lock lock(mutex_);
  for (Slot& other : slots_) {
    if (other.retired || other.model.checkpoint() != slot.model.checkpoint()) continue;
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

bool ModelPool::is_exclusive(const std::string& device) const {
  const auto backend = relay::backend_in(device);
  return backend && backends_.backend(*backend).exclusive;
}

void ModelPool::refuse_if_pinned_on(const std::string& device, const Model& newcomer) const {
  for (const Status& other : loaded()) {
    if (!other.pinned || other.device != device) continue;
    refuse({409, "slots_pinned_error", "model", newcomer.name}, "{} holds one model at a time, and {} is pinned there",
           device, other.model.name);
  }
}

ModelPool::Lease ModelPool::lease_loaded(const Model& model, const std::optional<std::string>& device,
                                         int wanted_context) {
  const Lock lock(mutex_);
  const auto found = std::ranges::find_if(slots_, [&](const Slot& slot) {
    return !slot.retired && slot.model.checkpoint() == model.checkpoint() &&
           slot.device == device.value_or(slot.device) && wanted_context <= slot.settled_context;
  });
  return found == slots_.end() ? nullptr : lease(*found);
}

ModelPool::Lease ModelPool::lease(Slot& slot) {
  const auto touch = [this, &slot](int users) {
    slot.users += users;
    slot.last_use = Clock::now();
    slots_.sort([](const Slot& a, const Slot& b) { return a.last_use < b.last_use; });
  };
  touch(1);
  return {slot.engine.get(), [this, touch](LoadedModel*) {
            Lock lock(mutex_);
            touch(-1);
            free_retired(std::move(lock));
          }};
}

ModelPool::Lease ModelPool::admit(Slot slot) {
  const std::string checkpoint = slot.model.checkpoint();
  slot.traits = slot.engine->traits();
  slot.pinned |= std::ranges::count(kept_, checkpoint, &Model::checkpoint) > 0;
  slot.idle_limit = idle_unload_;
  Lock lock(mutex_);
  for (Slot& other : slots_) {
    if (other.retired) continue;
    if (other.model.checkpoint() == checkpoint) {
      slot.pinned = other.pinned;
      retire(other, "it has moved to another device");
    } else if (other.device == slot.device && is_exclusive(slot.device)) {
      chosen_devices_.erase(other.model.checkpoint());
      retire(other, "its device holds one model at a time");
    }
  }
  chosen_devices_[checkpoint] = slot.device;
  Lease first = lease(slots_.emplace_back(std::move(slot)));
  free_retired(std::move(lock));
  return first;
}

void ModelPool::make_room(const Model& model, std::uint64_t bytes) {
  Lock lock(mutex_);
  std::uint64_t all = 0;
  std::uint64_t pinned = 0;
  std::uint64_t busy = 0;
  for (const Slot& slot : slots_) {
    all += slot.bytes;
    if (slot.pinned || slot.users > 0) (slot.pinned ? pinned : busy) += slot.bytes;
  }
  const std::string need =
      std::format("{} needs {} MB of a --memory-budget of {} MB", model.name, bytes / kMegabyte, budget_ / kMegabyte);
  if (bytes > budget_) refuse({409, "model_too_large", "model", model.name}, "{}", need);
  if (bytes + pinned > budget_) {
    refuse({409, "slots_pinned_error", "model", model.name}, "{}, and pinned models hold {} MB", need,
           pinned / kMegabyte);
  }
  if (bytes + pinned + busy > budget_) refuse({429, "models_busy", "model"}, "{}, and the other models are busy", need);
  for (Slot& slot : slots_) {
    if (all + bytes <= budget_ || slot.pinned || slot.users > 0) continue;
    all -= slot.bytes;
    retire(slot, "to make room");
  }
  free_retired(std::move(lock));
}

void ModelPool::set_pinned(const Model& model, bool pinned) {
  const Lock lock(mutex_);
  for (Slot& slot : slots_) {
    if (!slot.retired && slot.model.checkpoint() == model.checkpoint()) slot.pinned = pinned;
  }
}

void ModelPool::keep_alive(const Model& model, std::chrono::seconds idle_limit) {
  const Lock lock(mutex_);
  for (Slot& slot : slots_) {
    if (idle_unload_ > 0s && slot.model.checkpoint() == model.checkpoint())
      slot.idle_limit = std::max(idle_unload_, idle_limit);
  }
}

bool ModelPool::unload(const Model& model) {
  Lock lock(mutex_);
  chosen_devices_.erase(model.checkpoint());
  const auto found = std::ranges::find_if(
      slots_, [&](const Slot& slot) { return !slot.retired && slot.model.checkpoint() == model.checkpoint(); });
  if (found == slots_.end()) return false;
  retire(*found, "on request");
  free_retired(std::move(lock));
  return true;
}

speech::RecognizerTraits ModelPool::speech_traits(const Model& model) const {
  for (const Status& status : loaded()) {
    if (status.model.checkpoint() == model.checkpoint() && status.traits.speech) return *status.traits.speech;
  }
  return api::expected_traits(model.type(), model.name);
}

std::vector<ModelPool::Status> ModelPool::loaded() const {
  const Lock lock(mutex_);
  std::vector<Status> statuses;
  for (auto slot = slots_.rbegin(); slot != slots_.rend(); ++slot) {
    if (slot->retired) continue;
    statuses.emplace_back(static_cast<const Status&>(*slot)).pid = slot->engine->process_id();
  }
  return statuses;
}

void ModelPool::retire(Slot& slot, std::string_view why) {
  slot.retired = true;
  slot.pinned = false;
  log("unloading {}: {}", slot.model.name, why);
}

void ModelPool::free_retired(Lock lock) {
  std::list<Slot> unused;
  for (auto slot = slots_.begin(); slot != slots_.end();) {
    const auto current = slot++;
    if (current->retired && current->users == 0) unused.splice(unused.end(), slots_, current);
  }
  lock.unlock();
  if (unused.empty()) return;
  unused.clear();
  ::malloc_trim(0);
}

void ModelPool::unload_idle_models(const std::stop_token& stop) {
  std::condition_variable_any sleeper;
  while (!stop.stop_requested()) {
    Lock lock(mutex_);
    sleeper.wait_for(lock, stop, std::min<Clock::duration>(Clock::duration(idle_unload_) / 4, 10s),
                     [] { return false; });
    for (Slot& slot : slots_) {
      if (!slot.pinned && slot.users == 0 && Clock::now() - slot.last_use >= slot.idle_limit)
        retire(slot, "it is idle");
    }
    free_retired(std::move(lock));
  }
}

}  // namespace hearth::serve
