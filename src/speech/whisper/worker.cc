#include "speech/whisper/worker.h"

#include <algorithm>

#include "models/whisper.h"

namespace hearth::speech {

namespace {

/// Windows share a run of the encoder up to this many mel frames for each thread. So two threads take a few commands
/// at once and read the weights once for all, and sixteen take four full windows.
constexpr int kEncoderFramesPerThread = 750;

}  // namespace

WhisperWorker::WhisperWorker(const Whisper& whisper)
    : program_(*whisper.program),
      encoder_(program_.create_runner(models::kWhisperEncoder)),
      decoder_(program_.create_runner(models::kWhisperDecoder)) {}

void WhisperWorker::step(Tasks& tasks, const std::function<void()>& checkpoint) {
  // Every window is encoded before the next decoder step, since a step for all of them costs little more than for one.
  Chosen unencoded;
  int room = kEncoderFramesPerThread * program_.threads();
  for (auto& task : tasks) {
    const WindowJob& window = task.job.window;
    if (window.need() != WindowJob::Need::encoder || (!unencoded.empty() && window.frames_to_encode() > room)) continue;
    unencoded.push_back(&task);
    room -= window.frames_to_encode();
  }
  unencoded.empty() ? decode(tasks, checkpoint) : encode(unencoded, checkpoint);
}

void WhisperWorker::encode(const Chosen& windows, const std::function<void()>& checkpoint) try {
  EncoderInput input;
  for (auto* task : windows) {
    if (!task->job.context) task->job.context = take_context();
    task->job.window.add_encoder_rows(*task->job.context, input);
  }
  encoder_->run({input.sequences, input.rows.inputs(input.features), checkpoint_for(windows, checkpoint)});
} catch (...) {
  for (auto* task : windows) task->failure = std::current_exception();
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
