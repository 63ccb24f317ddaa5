#pragma once

#include <map>
#include <optional>

#include "speech/command_choice.h"
#include "speech/parakeet/parakeet.h"
#include "speech/scheduler.h"

namespace hearth::speech {

/// Runs the clips of one of a Scheduler's lanes. Short clips share a run of the encoder, and all clips share the steps
/// of the TDT search, so that the weights are read once for them.
class ParakeetWorker {
 public:
  /// The predictor's output for one of a search's prefixes, and its LSTM's state.
  struct Prediction {
    std::vector<float> row;
    std::unique_ptr<graph::Context> context;
  };

  struct Job {
    /// [frame][band], for at least one frame. Empty once it is encoded.
    std::vector<float> features;
    /// May be null. It must outlive the job.
    const BannedTokens* banned = nullptr;
    std::vector<TimedToken> settled;
    Guide guide;

    // The rest is the state of a TDT search.
    std::optional<GuidedSearch> search;
    /// [frame][the transducer's width]
    std::vector<float> encoded;
    std::map<int, Prediction> predictions;
  };
  using Result = CommandChoice;
  using Tasks = std::list<Task<Job, Result>>;
  static constexpr std::size_t kMaxBatch = 16;

  ParakeetWorker(const Parakeet& parakeet, WorkClass work_class);

  void step(Tasks& tasks, const std::function<void()>& checkpoint);
  void release(Job& /*job*/) {}

 private:
  using Chosen = std::vector<Task<Job, Result>*>;

  int mel_frames(const Job& job) const { return static_cast<int>(job.features.size()) / parakeet_.config.mel_bands; }
  void encode(const Chosen& clips, const std::function<void()>& checkpoint);
  void start_search(Task<Job, Result>& task, std::vector<float> encoded, int frames) const;
  void predict(Tasks& tasks);
  void join(Tasks& tasks);

  const Parakeet& parakeet_;
  std::unique_ptr<graph::Runner> encoder_;
  /// Both null for a CTC model.
  std::unique_ptr<graph::Runner> predictor_;
  std::unique_ptr<graph::Runner> joint_;
};

using ParakeetScheduler = Scheduler<ParakeetWorker>;

}  // namespace hearth::speech
