#pragma once

#include <algorithm>
#include <array>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/arbiter.h"
#include "speech/pending.h"

namespace hearth::speech {

/// One caller's job, as a Scheduler's worker sees it. It is over once it has a result or a failure.
template <typename Job, typename Result>
struct Task {
  Job job;
  std::optional<Result> result;
  std::exception_ptr failure;
  std::promise<Result> promise;
  std::shared_ptr<TaskSignals> signals = std::make_shared<TaskSignals>();

  void throw_if_cancelled() const {
    if (signals->cancelled) throw Cancelled();
  }

  /// Runs work that concerns this task alone, so that an exception fails no other.
  template <typename Work>
  void attempt(const Work& work) {
    try {
      throw_if_cancelled();
      if (!failure) work();
    } catch (...) {
      failure = std::current_exception();
    }
  }
};

/// For a run that these tasks share: it also stops the run once none of them is wanted.
template <typename Job, typename Result>
std::function<void()> checkpoint_for(const std::vector<Task<Job, Result>*>& tasks,
                                     const std::function<void()>& checkpoint) {
  return [&] {
    if (std::ranges::all_of(tasks, [](const auto* task) { return task->signals->cancelled.load(); })) throw Cancelled();
    checkpoint();
  };
}

/// Queues the jobs of all callers of one model, and has a Worker run them in batches.
///
/// Each class of work has a lane: a queue, a thread and a Worker. A Worker has its own runners, so the arbiter can
/// suspend it in the middle of a graph while another lane runs. A Worker provides:
///
///   using Job = ...;
///   using Result = ...;
///   static constexpr std::size_t kMaxBatch = ...;
///   // Advances some of the tasks, and sets the result of any that are done. An exception fails them all. New tasks
///   // join between steps. `checkpoint` is for the runners.
///   void step(std::list<Task<Job, Result>>& tasks, const std::function<void()>& checkpoint);
///   // Takes back whatever a job borrowed, however the job ended.
///   void release(Job& job);
template <typename Worker>
class Scheduler {
 public:
  using Job = typename Worker::Job;
  using Result = typename Worker::Result;

  /// Each lane's Worker is made from `model` and the lane's class.
  template <typename Model>
  Scheduler(Arbiter& arbiter, Model& model)
      : lanes_{{{arbiter, WorkClass::live, model},
                {arbiter, WorkClass::interactive, model},
                {arbiter, WorkClass::batch, model}}} {}

  Pending<Result> submit(Job job, WorkClass work_class) {
    return lanes_[static_cast<std::size_t>(work_class)].submit(std::move(job));
  }

 private:
  class Lane {
   public:
    template <typename Model>
    Lane(Arbiter& arbiter, WorkClass work_class, Model& model)
        : worker_(model, work_class),
          thread_([this, &arbiter, work_class](const std::stop_token& stop) { serve(arbiter, work_class, stop); }) {}

    Pending<Result> submit(Job job) {
      const std::scoped_lock lock(mutex_);
      waiting_.push_back({std::move(job)});
      arrived_.notify_one();
      return {waiting_.back().promise.get_future(), waiting_.back().signals};
    }

   private:
    using Tasks = std::list<Task<Job, Result>>;

    void serve(Arbiter& arbiter, WorkClass work_class, const std::stop_token& stop) {
      while (wait_for_work(stop)) {
        Arbiter::Turn turn(arbiter, work_class);
        const std::function<void()> checkpoint = [&turn] { turn.checkpoint(); };
        while (!stop.stop_requested() && admit()) {
          try {
            worker_.step(active_, checkpoint);
          } catch (...) {
            for (auto& task : active_) task.failure = std::current_exception();
          }
          retire();
          turn.checkpoint();
        }
      }
    }

    /// False once the lane is closing.
    bool wait_for_work(const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      arrived_.wait(lock, stop, [this] { return !waiting_.empty(); });
      return !stop.stop_requested();
    }

    /// Fills the batch. False if there is nothing to do.
    bool admit() {
      const std::scoped_lock lock(mutex_);
      waiting_.remove_if([](const auto& task) { return task.signals->cancelled.load(); });
      while (!waiting_.empty() && active_.size() < Worker::kMaxBatch) {
        waiting_.front().signals->started = true;
        active_.splice(active_.end(), waiting_, waiting_.begin());
      }
      return !active_.empty();
    }

    void retire() {
      active_.remove_if([this](auto& task) {
        if (!task.failure && !task.result && !task.signals->cancelled) return false;
        worker_.release(task.job);
        if (task.failure) {
          task.promise.set_exception(task.failure);
        } else if (task.result) {
          task.promise.set_value(std::move(*task.result));
        }
        return true;
      });
    }

    std::mutex mutex_;
    std::condition_variable_any arrived_;
    Tasks waiting_;

    // Only the lane's own thread uses these two.
    Worker worker_;
    Tasks active_;

    std::jthread thread_;
  };

  std::array<Lane, 3> lanes_;
};

}  // namespace hearth::speech
