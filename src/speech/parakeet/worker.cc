#include "speech/parakeet/worker.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "models/parakeet.h"
#include "speech/frames.h"
#include "speech/parakeet/ctc_search.h"

namespace hearth::speech {
namespace {

static_assert(kMaxChunkFrames <= models::kParakeetMaxFrames * models::kParakeetSubsampling);

/// Clips share a run of the encoder up to this many mel frames in all. By then arithmetic bounds the run, so a larger
/// one would only make its first caller wait.
constexpr int kMaxSharedMelFrames = 1500;

void append_floats(std::vector<float>& all, std::span<const float> more) {
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

ParakeetWorker::ParakeetWorker(const Parakeet& parakeet)
    : parakeet_(parakeet), encoder_(parakeet.program->create_runner(models::kParakeetEncoder)) {
  if (!parakeet.config.transducer) return;
  predictor_ = parakeet.program->create_runner(models::kParakeetPredictor);
  joint_ = parakeet.program->create_runner(models::kParakeetJoint);
}

void ParakeetWorker::step(Tasks& tasks, const std::function<void()>& checkpoint) {
  // Every clip is encoded before the next search step, since a step for all of them costs little more than for one.
  Chosen unencoded;
  int frames = 0;
  for (auto& task : tasks) {
    if (task.job.search || (frames > 0 && frames + mel_frames(task.job) > kMaxSharedMelFrames)) continue;
    unencoded.push_back(&task);
    frames += mel_frames(task.job);
  }
  if (!unencoded.empty()) return encode(unencoded, checkpoint);
  predict(tasks);
  join(tasks);
}

void ParakeetWorker::encode(const Chosen& clips, const std::function<void()>& checkpoint) {
  std::vector<graph::Sequence> sequences;
  std::vector<float> features;
  for (const auto* task : clips) {
    sequences.push_back({.rows = mel_frames(task->job)});
    append_floats(features, task->job.features);
  }
  const auto stop_if_unwanted = [&] {
    if (std::ranges::all_of(clips, [](const auto* task) { return task->signals->cancelled.load(); })) throw Cancelled();
    checkpoint();
  };
  graph::Output rows;
  try {
    rows = encoder_->run({sequences, {{models::kFeatures, features}}, stop_if_unwanted})[0];
  } catch (const Cancelled&) {
    return;
  }

  int row = 0;
  for (auto* task : clips) {
    const int frames = ceil_div(mel_frames(task->job), models::kParakeetSubsampling);
    std::vector<float> encoded;
    encoded.reserve(static_cast<std::size_t>(frames) * rows.width);
    for (const int end = row + frames; row < end; ++row) append_floats(encoded, rows.row(row));
    task->attempt([&] { start_search(*task, std::move(encoded), frames); });
  }
}

void ParakeetWorker::start_search(Task<Job, Result>& task, std::vector<float> encoded, int frames) const {
  Job& job = task.job;
  if (!parakeet_.config.transducer) {
    task.result = ctc_search(parakeet_.config, encoded, job.banned, std::move(job.settled));
    return;
  }
  job.features = {};
  job.encoded = std::move(encoded);
  job.context = parakeet_.program->create_context();
  job.search.emplace(parakeet_.config, frames, std::move(job.banned), std::move(job.settled));
  if (job.search->done()) task.result = job.search->tokens();
}

void ParakeetWorker::predict(Tasks& tasks) {
  std::vector<graph::Sequence> sequences;
  std::vector<int> tokens;
  for (const auto& task : tasks) {
    if (const std::optional<int> token = task.job.search->token_to_feed()) {
      sequences.push_back({task.job.context.get(), 1});
      tokens.push_back(*token);
    }
  }
  if (tokens.empty()) return;
  const graph::Output rows = predictor_->run({sequences, {{models::kTokens, tokens}}})[0];
  int row = 0;
  for (auto& task : tasks) {
    if (!task.job.search->token_to_feed()) continue;
    const std::span<const float> predicted = rows.row(row++);
    task.job.predicted.assign(predicted.begin(), predicted.end());
  }
}

void ParakeetWorker::join(Tasks& tasks) {
  const std::size_t width = parakeet_.config.transducer->width;
  Chosen joined;
  std::vector<float> encoded;
  std::vector<float> predicted;
  for (auto& task : tasks) {
    TdtSearch& search = *task.job.search;
    if (!search.needs_logits()) {
      search.advance({});
      continue;
    }
    joined.push_back(&task);
    append_floats(encoded, std::span(task.job.encoded).subspan(search.frame() * width, width));
    append_floats(predicted, task.job.predicted);
  }
  if (joined.empty()) return;

  const std::vector<graph::Sequence> sequences(joined.size(), {.rows = 1});
  const auto outputs = joint_->run({sequences, {{models::kEncoded, encoded}, {models::kPredicted, predicted}}});
  std::vector<float> logits;
  for (int row = 0; auto* task : joined) {
    logits.clear();
    for (const graph::Output& output : outputs) append_floats(logits, output.row(row));
    ++row;
    task->attempt([&] {
      task->job.search->advance(logits);
      if (task->job.search->done()) task->result = task->job.search->tokens();
    });
  }
}

}  // namespace hearth::speech
