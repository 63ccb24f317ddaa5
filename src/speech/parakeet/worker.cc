#include "speech/parakeet/worker.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "models/parakeet.h"
#include "speech/frames.h"
#include "speech/parakeet/durations.h"

namespace hearth::speech {
namespace {

static_assert(kMaxChunkFrames <= models::kParakeetMaxFrames * models::kParakeetSubsampling);

/// Clips share a run of the encoder up to this many mel frames in all. By then arithmetic bounds the run, so a larger
/// one would only make its first caller wait.
constexpr int kMaxSharedMelFrames = 1500;
/// Each holds 13 kB, and a search with names makes thousands in a chunk.
constexpr std::size_t kMaxKeptPredictions = 200;

void append_floats(std::vector<float>& all, std::span<const float> more) {
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

ParakeetWorker::ParakeetWorker(const Parakeet& parakeet, WorkClass /*work_class*/)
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
  graph::Output rows;
  try {
    rows = encoder_->run({sequences, {{models::kFeatures, features}}, checkpoint_for(clips, checkpoint)})[0];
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
  const formats::ParakeetConfig& config = parakeet_.config;
  job.features = {};
  job.encoded = std::move(encoded);
  GuidedSearch& search = job.search.emplace(
      GuidedSearch::Settings{.text_of = [this](int token) -> std::string_view { return parakeet_.pieces[token]; },
                             .frames = frames,
                             .blank = config.blank,
                             .merges_repeats = !config.transducer,
                             .max_tokens_per_frame = config.transducer ? config.transducer->max_symbols_per_step : 1,
                             .name_weight = 1.5F,
                             .naming_width = 12,
                             .banned = job.banned,
                             .settled = job.settled},
      std::move(job.guide));
  while (!config.transducer && !search.done()) {
    const std::size_t width = config.vocabulary_size;
    const GuidedSearch::Duration one_frame{1};
    search.advance({{{std::span(job.encoded).subspan(search.frame() * width, width), {&one_frame, 1}}}});
  }
  if (search.done()) task.result = choose_command(search);
}

void ParakeetWorker::predict(Tasks& tasks) {
  std::vector<graph::Sequence> sequences;
  std::vector<int> tokens;
  std::vector<Prediction*> wanted;
  for (auto& task : tasks) {
    Job& job = task.job;
    if (job.predictions.size() > kMaxKeptPredictions) {
      const std::set<int> used = job.search->prefixes_in_use();
      std::erase_if(job.predictions, [&](const auto& each) { return !used.contains(each.first); });
    }
    for (const int index : job.search->due()) {
      Prediction& prediction = job.predictions[index];
      if (prediction.context) continue;
      prediction.context = parakeet_.program->create_context();
      const std::size_t before = tokens.size();
      if (const auto [parent, token] = job.search->prefix(index); parent >= 0) {
        prediction.context->copy_recurrent_states(*job.predictions.at(parent).context);
        tokens.push_back(token);
      } else {
        tokens.push_back(parakeet_.config.blank);
        std::ranges::transform(job.settled, std::back_inserter(tokens), &TimedToken::id);
      }
      sequences.push_back({prediction.context.get(), static_cast<int>(tokens.size() - before)});
      wanted.push_back(&prediction);
    }
  }
  if (tokens.empty()) return;
  const graph::Output rows = predictor_->run({sequences, {{models::kTokens, tokens}}})[0];
  for (int index = 0, end = 0; index < std::ssize(wanted); ++index)
    append_floats(wanted[index]->row, rows.row((end += sequences[index].rows) - 1));
}

void ParakeetWorker::join(Tasks& tasks) {
  const formats::ParakeetConfig::Transducer& transducer = *parakeet_.config.transducer;
  const std::size_t width = transducer.width;
  std::vector<float> encoded;
  std::vector<float> predicted;
  for (const auto& task : tasks) {
    const Job& job = task.job;
    for (const int index : job.search->due()) {
      append_floats(encoded, std::span(job.encoded).subspan(job.search->frame() * width, width));
      append_floats(predicted, job.predictions.at(index).row);
    }
  }
  const std::vector<graph::Sequence> sequences(encoded.size() / width, {.rows = 1});
  const auto outputs = joint_->run({sequences, {{models::kEncoded, encoded}, {models::kPredicted, predicted}}});

  for (int first = 0; auto& task : tasks) {
    GuidedSearch& search = *task.job.search;
    const int rows = static_cast<int>(search.due().size());
    task.attempt([&] {
      std::vector<std::vector<GuidedSearch::Duration>> durations(rows);
      std::vector<GuidedSearch::Scores> scores;
      for (int row = 0; row < rows; ++row) {
        durations[row] = likely_durations(outputs[1].row(first + row), transducer.durations);
        scores.push_back({outputs[0].row(first + row), durations[row]});
      }
      search.advance(scores);
      if (search.done()) task.result = choose_command(search);
    });
    first += rows;
  }
}

}  // namespace hearth::speech
