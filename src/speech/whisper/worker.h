#pragma once

#include "speech/scheduler.h"
#include "speech/whisper/context_pool.h"
#include "speech/whisper/window_job.h"

namespace hearth::speech {

/// Runs the windows of one of a Scheduler's lanes. They share runs, so the weights are read once for all of them.
class WhisperWorker {
 public:
  struct Job {
    WindowJob window;
    ContextPool::Loan loan;
  };
  using Result = WindowResult;
  using Tasks = std::list<Task<Job, Result>>;
  /// Each window in a batch has its own KV caches. Past this many, a step reads more of those than of the weights.
  static constexpr std::size_t kMaxBatch = 8;

  WhisperWorker(const Whisper& whisper, WorkClass work_class);

  /// How many full windows' KV caches a lane may hold. Short windows take only their share of that.
  static int windows_held(WorkClass work_class, int threads);

  void step(Tasks& tasks, const std::function<void()>& checkpoint);
  void release(Job& job);

 private:
  using Chosen = std::vector<Task<Job, Result>*>;

  void encode(const Chosen& windows, const std::function<void()>& checkpoint);
  void decode(Tasks& tasks, const std::function<void()>& checkpoint);
  graph::Runner& aligner_for(const WindowJob& window);

  const graph::Program& program_;
  std::unique_ptr<graph::Runner> encoder_;
  std::unique_ptr<graph::Runner> decoder_;
  /// Each is made on first use.
  std::unique_ptr<graph::Runner> token_aligner_;
  std::unique_ptr<graph::Runner> character_aligner_;
  ContextPool contexts_;
  DecoderInput input_;
};

using WhisperScheduler = Scheduler<WhisperWorker>;

}  // namespace hearth::speech
