#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "serve/models/context_fit.h"
#include "serve/models/loaded_model.h"
#include "serve/settings.h"

namespace hearth::serve {

/// The loaded models, within a budget of memory.
class ModelPool {
 public:
  /// A model stays loaded while one of these lives. None may outlive the pool.
  using Lease = std::shared_ptr<LoadedModel>;

  struct Status {
    Model model;
    std::string device;
    std::uint64_t bytes = 0;
    ModelTraits traits;
    bool pinned = false;
    int users = 0;
    /// Of the process that it runs in.
    pid_t pid = 0;
    std::chrono::steady_clock::time_point last_use;
    /// How long it may be idle before it is unloaded. 0 is for ever.
    std::chrono::seconds idle_limit{0};
  };

  /// The `kept` models are pinned whenever they are loaded.
  ModelPool(const Settings& settings, std::vector<Model> kept);

  /// Downloads and loads the model if need be. Without a `device`, any loaded copy will do, and a new one goes to the
  /// device that was last asked for. A copy on another device goes on serving until the new one has loaded.
  /// A language model whose context is below `wanted_context` is loaded again, if that could give it more.
  Lease acquire(const Model& model, const HasLeft& has_left, std::optional<std::string> device = {},
                int wanted_context = 0);
  /// Lets a loaded model be idle for this long, if that is longer than the server's own limit.
  void keep_alive(const Model& model, std::chrono::seconds idle_limit);
  void set_pinned(const Model& model, bool pinned);
  /// False if it was not loaded. Requests that are using it finish first.
  bool unload(const Model& model);

  /// The most recently used first. It never waits for a load.
  std::vector<Status> loaded() const;
  /// Those of the loaded model, or else the likely ones. It never waits for a load.
  speech::RecognizerTraits speech_traits(const Model& model) const;
  /// Where GGUF models go by default.
  const std::string& language_device() const { return language_device_; }
  std::uint64_t budget() const { return budget_; }
  const relay::Manager& backends() const { return backends_; }

 private:
  struct Slot : Status {
    std::unique_ptr<LoadedModel> engine;
    /// A retired slot takes no new users, and is freed when the last one leaves.
    bool retired = false;
    /// Nobody asked for this device by name, so the CPU will do if it fails.
    bool is_device_implied = false;
    /// A speech model that went where "auto" put it. Its next load chooses anew.
    bool is_device_auto = false;
    /// A request for a context up to this would get no more from another load.
    int settled_context = std::numeric_limits<int>::max();

    /// The device, unless that has failed since the load.
    std::string running_on() const { return engine->has_fallen_back() ? "cpu" : device; }
  };
  using Lock = std::unique_lock<std::mutex>;

  Lease lease_loaded(const Model& model, const std::optional<std::string>& device, int wanted_context);
  Lease lease(Slot& slot);
  std::string device_for(const Model& model, const std::optional<std::string>& asked) const;

  // Loading, in model_loading.cc.

  /// Downloads what the slot's model needs on its device. The result loads it there.
  std::function<void(Slot&)> prepare(Slot& slot, int wanted_context, const HasLeft& has_left);
  /// Nothing if the model goes to the CPU after all, since its GPU was only implied by the server's device.
  std::optional<relay::ManagedLlama::Launch> prepare_llama(Slot& slot) const;
  void load_speech(Slot& slot, const std::filesystem::path& path);
  void load_language(Slot& slot, const std::filesystem::path& path, int wanted_context);
  void load_llama(Slot& slot, relay::ManagedLlama::Launch launch, int wanted_context, const HasLeft& has_left);
  /// Chooses a language model's context, and makes room for the model with it.
  FittedContext reserve_context(Slot& slot, int trained, int wanted,
                                const std::function<std::uint64_t(const FittedContext&)>& memory_with);
  /// Retires the model's loaded copy on the slot's device, and gives the slot its pin.
  void take_place_of_copy(Slot& slot);
  MemoryRoom room() const;

  bool is_exclusive(const std::string& device) const;
  void refuse_if_pinned_on(const std::string& device, const Model& newcomer) const;
  Lease admit(Slot slot);
  void make_room(const Model& model, std::uint64_t bytes);
  void retire(Slot& slot, std::string_view why);
  /// Releases the lock before it frees the models, which is slow.
  void free_retired(Lock lock);
  void unload_idle_models(const std::stop_token& stop);

  ModelOptions options_;
  std::optional<Precision> chat_precision_;
  std::uint64_t budget_;
  std::chrono::seconds idle_unload_;
  std::vector<Model> kept_;
  relay::Manager backends_;
  std::string language_device_;
  bool is_language_device_implied_;
  /// Held through a load, so that the budget is checked for one at a time.
  std::timed_mutex loading_;
  mutable std::mutex mutex_;
  /// The least recently used first.
  std::list<Slot> slots_;
  /// By checkpoint, so that a model that was idle comes back where it was put.
  std::map<std::string, std::string> chosen_devices_;
  std::jthread janitor_;
};

}  // namespace hearth::serve
