#include "serve/models/model_pool.h"

#include <malloc.h>

#include <algorithm>

#include "api/devices.h"
#include "base/fail.h"
#include "base/machine.h"
#include "serve/log.h"
#include "serve/models/language_device.h"
#include "serve/telemetry.h"

namespace hearth::serve {

using namespace std::chrono_literals;

ModelPool::ModelPool(const Settings& settings, std::vector<Model> kept)
    : options_(settings.model_options),
      chat_precision_(settings.chat_precision),
      budget_(settings.memory_budget > 0 ? settings.memory_budget : usable_memory() / 4 * 3),
      idle_unload_(settings.idle_unload),
      kept_(std::move(kept)),
      backends_(settings.backends, log_warning),
      language_device_(settings.llamacpp_backend.empty()
                           ? llama_device_beside(backends_, options_.device).value_or("cpu")
                           : device_for_llama_backend(backends_, settings.llamacpp_backend)),
      is_language_device_implied_(settings.llamacpp_backend.empty()) {
  options_.on_warning = log_warning;
  api::check_model_options(options_);
  if (options_.device.starts_with(relay::kLlamaPrefix))
    fail<OptionError>("{0} runs only language models: give --llamacpp-backend {0}", options_.device);
  // Each of these fails for a device that cannot be used.
  if (const auto backend = relay::backend_in(options_.device)) {
    backends_.is_installed(*backend);
  } else {
    api::choose_speech_device(options_);
  }
  if (idle_unload_ > 0s) janitor_ = std::jthread([this](const std::stop_token& stop) { unload_idle_models(stop); });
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
           (!device || slot.running_on() == *device) && wanted_context <= slot.settled_context;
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
  chosen_devices_[checkpoint] = slot.is_device_auto ? "auto" : slot.device;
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
    Status& status = statuses.emplace_back(static_cast<const Status&>(*slot));
    status.device = slot->running_on();
    status.pid = slot->engine->process_id();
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
