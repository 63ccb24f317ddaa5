#include "speech/scheduler.h"

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "base/right_of_way.h"
#include "hearth/error.h"
#include "models/whisper.h"

namespace hearth::speech {
namespace {

using namespace std::chrono_literals;

/// Each window in a batch holds a context, and past this the contexts outweigh the weights in a step's reading.
constexpr std::size_t kMaxBatch = 8;

struct Task {
  WindowJob job;
  std::stop_token stop;
  std::promise<WindowResult> promise;
  std::unique_ptr<graph::Context> context;
  std::exception_ptr failure;

  /// One window's failure is its own.
  template <typename Work>
  void attempt(const Work& work) {
    try {
      if (stop.stop_requested()) throw Cancelled();
      if (!failure) work();
    } catch (...) {
      failure = std::current_exception();
    }
  }
};

}  // namespace

/// A thread that batches the windows of one priority, with working memory of its own so that it can pause anywhere.
class Scheduler::Lane {
 public:
  Lane(const Whisper& whisper, Priority priority)
      : program_(*whisper.program),
        priority_(priority),
        encoder_(program_.create_runner(models::kWhisperEncoder)),
        decoder_(program_.create_runner(models::kWhisperDecoder)),
        aligner_(whisper.has_aligner ? program_.create_runner(models::kWhisperAligner) : nullptr),
        thread_([this](const std::stop_token& stop) { serve(stop); }) {}

  PendingWindow submit(WindowJob job) {
    std::stop_source stop;
    const std::scoped_lock lock(mutex_);
    waiting_.push_back({std::move(job), stop.get_token()});
    if (priority_ == Priority::urgent && !urgent_) urgent_.emplace();
    changed_.notify_all();
    return {waiting_.back().promise.get_future(), std::move(stop)};
  }

 private:
  void serve(const std::stop_token& stop) {
    while (admit(stop)) {
      // Every waiting window is encoded before the next step, as the step then costs them no more than it costs one.
      if (!encode_one()) decode();
      retire();
    }
  }

  /// Waits for work. False once the lane is closing.
  bool admit(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (active_.empty() && waiting_.empty()) {
      urgent_.reset();
      changed_.wait(lock, stop, [this] { return !waiting_.empty(); });
    }
    while (!waiting_.empty() && active_.size() < kMaxBatch) active_.splice(active_.end(), waiting_, waiting_.begin());
    return !stop.stop_requested();
  }

  bool encode_one() {
    const auto task =
        std::ranges::find(active_, WindowJob::Need::encoder, [](const Task& each) { return each.job.need(); });
    if (task == active_.end()) return false;
    task->attempt([&] {
      if (!task->context) task->context = take_context();
      task->job.encode(*encoder_, *task->context, [&] {
        if (task->stop.stop_requested()) throw Cancelled();
        give_way();
      });
    });
    return true;
  }

  void decode() {
    input_.sequences.clear();
    input_.tokens.clear();
    input_.selected_rows.clear();
    try {
      for (Task& task : active_) task.job.add_decoder_rows(*task.context, input_);
      const graph::Output logits = decoder_->run({.sequences = input_.sequences,
                                                  .tokens = input_.tokens,
                                                  .selected_rows = input_.selected_rows,
                                                  .checkpoint = [this] { give_way(); }})[0];
      for (Task& task : active_) {
        task.attempt([&] {
          task.job.take_logits(logits);
          if (task.job.need() == WindowJob::Need::aligner) task.job.align(*aligner_, *task.context);
        });
      }
    } catch (...) {
      for (Task& task : active_) task.failure = std::current_exception();
    }
  }

  void retire() {
    active_.remove_if([this](Task& task) {
      if (!task.failure && task.job.need() != WindowJob::Need::nothing) return false;
      if (task.context) spare_contexts_.push_back(std::move(task.context));
      if (task.failure) {
        task.promise.set_exception(task.failure);
      } else {
        task.promise.set_value(std::move(task.job.result()));
      }
      return true;
    });
  }

  /// A used context has its pages already.
  std::unique_ptr<graph::Context> take_context() {
    if (spare_contexts_.empty()) return program_.create_context();
    auto context = std::move(spare_contexts_.back());
    spare_contexts_.pop_back();
    return context;
  }

  void give_way() {
    if (priority_ == Priority::bulk) bulk_.give_way();
  }

  const graph::Program& program_;
  Priority priority_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Task> waiting_;
  std::optional<UrgentWork> urgent_;

  // The lane's own thread alone uses these.
  std::list<Task> active_;
  std::vector<std::unique_ptr<graph::Context>> spare_contexts_;
  std::unique_ptr<graph::Runner> encoder_;
  std::unique_ptr<graph::Runner> decoder_;
  std::unique_ptr<graph::Runner> aligner_;
  DecoderInput input_;
  BulkWork bulk_;

  std::jthread thread_;
};

WindowResult PendingWindow::get(const std::function<bool()>& should_cancel) {
  while (should_cancel) {
    if (should_cancel()) throw Cancelled();
    if (result_.wait_for(10ms) == std::future_status::ready) break;
  }
  return result_.get();
}

Scheduler::Scheduler(const Whisper& whisper)
    : whisper_(whisper),
      urgent_(std::make_unique<Lane>(whisper, Priority::urgent)),
      bulk_(std::make_unique<Lane>(whisper, Priority::bulk)) {}

Scheduler::~Scheduler() = default;

PendingWindow Scheduler::submit(Window window, const TranscribeOptions& options, Priority priority) {
  return (priority == Priority::urgent ? urgent_ : bulk_)->submit(WindowJob(whisper_, std::move(window), options));
}

}  // namespace hearth::speech
