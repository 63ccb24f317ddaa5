#include "speech/whisper/worker.h"

#include <algorithm>

#include "models/whisper.h"

namespace hearth::speech {

WhisperWorker::WhisperWorker(const Whisper& whisper)
    : program_(*whisper.program),
      encoder_(program_.create_runner(models::kWhisperEncoder)),
      decoder_(program_.create_runner(models::kWhisperDecoder)) {}

void WhisperWorker::step(Tasks& tasks, const std::function<void()>& checkpoint) {
  // Every window is encoded before the next decoder step, since a step for all of them costs little more than for one.
  const auto unencoded =
      std::ranges::find(tasks, WindowJob::Need::encoder, [](const auto& task) { return task.job.window.need(); });
  unencoded != tasks.end() ? encode(*unencoded, checkpoint) : decode(tasks, checkpoint);
}

void WhisperWorker::encode(Task<Job, Result>& task, const std::function<void()>& checkpoint) {
  task.attempt([&] {
    if (!task.job.context) task.job.context = take_context();
    task.job.window.encode(*encoder_, *task.job.context, [&] {
      task.throw_if_cancelled();
      checkpoint();
    });
  });
}

void WhisperWorker::decode(Tasks& tasks, const std::function<void()>& checkpoint) {
  input_.sequences.clear();
  input_.tokens.clear();
  input_.selected_rows.clear();
  for (auto& task : tasks) task.job.window.add_decoder_rows(*task.job.context, input_);
  const graph::Output logits =
      decoder_->run({input_.sequences,
                     {{models::kTokens, input_.tokens}, {models::kSelectedRows, input_.selected_rows}},
                     checkpoint})[0];
  for (auto& task : tasks) {
    task.attempt([&] {
      WindowJob& window = task.job.window;
      window.take_logits(logits);
      if (window.need() == WindowJob::Need::aligner) window.align(aligner_for(window), *task.job.context, checkpoint);
      if (window.need() == WindowJob::Need::nothing) task.result = std::move(window.result());
    });
  }
}

graph::Runner& WhisperWorker::aligner_for(const WindowJob& window) {
  const bool by_tokens = window.times_as_reference();
  std::unique_ptr<graph::Runner>& aligner = by_tokens ? token_aligner_ : character_aligner_;
  if (!aligner)
    aligner = program_.create_runner(by_tokens ? models::kWhisperAligner : models::kWhisperCharacterAligner);
  return *aligner;
}

void WhisperWorker::release(Job& job) {
  if (job.context) spare_contexts_.push_back(std::move(job.context));
}

std::unique_ptr<graph::Context> WhisperWorker::take_context() {
  if (spare_contexts_.empty()) return program_.create_context();
  auto context = std::move(spare_contexts_.back());
  spare_contexts_.pop_back();
  return context;
}

}  // namespace hearth::speech
