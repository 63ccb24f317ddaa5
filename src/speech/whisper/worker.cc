#include "speech/whisper/worker.h"

#include <algorithm>
#include <ranges>

#include "models/whisper.h"

namespace hearth::speech {

namespace {

/// Windows share a run of the encoder up to this many mel frames for each thread. So two threads take a few commands
/// at once and read the weights once for all, and sixteen take four full windows.
constexpr int kEncoderFramesPerThread = 750;

}  // namespace

WhisperWorker::WhisperWorker(const Whisper& whisper, WorkClass work_class)
    : program_(*whisper.program),
      encoder_(program_.create_runner(models::kWhisperEncoder)),
      decoder_(program_.create_runner(models::kWhisperDecoder)),
      contexts_(program_, windows_held(work_class, program_.threads()) * kWindowFrames) {}

int WhisperWorker::windows_held(WorkClass work_class, int threads) {
  // Four windows share most of the cost of reading the weights. Many threads need more, to have work between the
  // barriers of a decoder step. The other classes mostly have commands, of which one window holds eight.
  const int most = std::clamp<int>(threads, 4, kMaxBatch);
  return work_class == WorkClass::batch ? most : work_class == WorkClass::interactive ? most / 2 : most / 4;
}

void WhisperWorker::step(Tasks& tasks, const std::function<void()>& checkpoint) {
  // Every window is encoded before the next decoder step, since a step for all of them costs little more than for one.
  Chosen unencoded;
  int room = kEncoderFramesPerThread * program_.threads();
  const auto needs_encoder = [](const auto& task) { return task.job.window.need() == WindowJob::Need::encoder; };
  // A short window that is to be redone in full must not hold memory while it waits for more.
  for (auto& task : tasks | std::views::filter(needs_encoder)) contexts_.take_back(task.job.loan);
  for (auto& task : tasks | std::views::filter(needs_encoder)) {
    const int frames = task.job.window.frames_to_encode();
    if (!unencoded.empty() && frames > room) continue;
    task.job.loan = contexts_.lend(frames);
    // Later windows wait too, or short ones could keep a long one out for ever.
    if (!task.job.loan.context) break;
    unencoded.push_back(&task);
    room -= frames;
  }
  unencoded.empty() ? decode(tasks, checkpoint) : encode(unencoded, checkpoint);
}

void WhisperWorker::encode(const Chosen& windows, const std::function<void()>& checkpoint) try {
  EncoderInput input;
  for (auto* task : windows) task->job.window.add_encoder_rows(*task->job.loan.context, input);
  encoder_->run({input.sequences, input.rows.inputs(input.features), checkpoint_for(windows, checkpoint)});
} catch (...) {
  for (auto* task : windows) task->failure = std::current_exception();
}

void WhisperWorker::decode(Tasks& tasks, const std::function<void()>& checkpoint) {
  input_.sequences.clear();
  input_.tokens.clear();
  input_.selected_rows.clear();
  auto encoded = tasks | std::views::filter([](const auto& task) { return task.job.loan.context != nullptr; });
  for (auto& task : encoded) task.job.window.add_decoder_rows(*task.job.loan.context, input_);
  const graph::Output logits =
      decoder_->run({input_.sequences,
                     {{models::kTokens, input_.tokens}, {models::kSelectedRows, input_.selected_rows}},
                     checkpoint})[0];
  for (auto& task : encoded) {
    task.attempt([&] {
      WindowJob& window = task.job.window;
      window.take_logits(logits);
      if (window.need() == WindowJob::Need::aligner)
        window.align(aligner_for(window), *task.job.loan.context, checkpoint);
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

void WhisperWorker::release(Job& job) { contexts_.take_back(job.loan); }

}  // namespace hearth::speech
