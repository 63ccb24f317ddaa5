#pragma once

#include "speech/scheduler.h"
#include "speech/whisper/window_job.h"

namespace hearth::speech {

/// Runs the windows of one of a Scheduler's lanes. They share runs, so the weights are read once for all of them.
class WhisperWorker {
 public:
  struct Job {
    WindowJob window;
    std::unique_ptr<graph::Context> context;
  };
  using Result = WindowResult;
  using Tasks = std::list<Task<Job, Result>>;
  /// Each window in a batch has its own KV caches. Past this many, a step reads more of those than of the weights.
  static constexpr std::size_t kMaxBatch = 8;

  explicit WhisperWorker(const Whisper& whisper);

  void step(Tasks& tasks, const std::function<void()>& checkpoint);
  void release(Job& job);

 private:
  using Chosen = std::vector<Task<Job, Result>*>;

  void encode(const Chosen& windows, const std::function<void()>& checkpoint);
  void decode(Tasks& tasks, const std::function<void()>& checkpoint);
  graph::Runner& aligner_for(const WindowJob& window);
  std::unique_ptr<graph::Context> take_context();

  const graph::Program& program_;
  std::unique_ptr<graph::Runner> encoder_;
  std::unique_ptr<graph::Runner> decoder_;
  /// Each is made on first use.
  std::unique_ptr<graph::Runner> token_aligner_;
  std::unique_ptr<graph::Runner> character_aligner_;
  /// Contexts are reused because a new one would first have to fault its memory in.
  std::vector<std::unique_ptr<graph::Context>> spare_contexts_;
  DecoderInput input_;
};

using WhisperScheduler = Scheduler<WhisperWorker>;

}  // namespace hearth::speech
