#include "text/engine.h"

#include <algorithm>

#include "hearth/error.h"
#include "models/decoder.h"
#include "text/job.h"
#include "text/request_check.h"

namespace hearth::text {
namespace {

Job& job_of(const Chunk& chunk) { return static_cast<Job&>(*chunk.sequence); }

}  // namespace

Engine::Engine(Model model, Budget budget)
    : model_(std::move(model)),
      rows_with_drafts_(budget.rows_with_drafts),
      scheduler_(model_.cache_pages, budget, [this](int from, int to) { context_->copy_page(from, to); }),
      context_(model_.program->create_context()),
      runner_(model_.program->create_runner(0)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {
  if (model_.vision) image_encoder_.emplace(*model_.vision, model_.program->create_runner(1), *model_.arbiter);
}

Engine::~Engine() = default;

void Engine::check(const Request& request) const { check_request(request, model_); }

Reply Engine::generate(const Request& request) {
  check(request);
  const auto job = std::make_shared<Job>(request, model_);
  {
    const std::scoped_lock lock(mutex_);
    new_jobs_.push_back(job);
  }
  arrived_.notify_one();
  return job->collect(request.options);
}

void Engine::serve(const std::stop_token& stop) {
  while (wait_for_jobs(stop)) {
    Arbiter::Turn turn(*model_.arbiter, WorkClass::interactive);
    while (!stop.stop_requested() && gather_jobs()) {
      const std::span<const Chunk> chunks = scheduler_.plan();
      const auto checkpoint = [&] {
        turn.checkpoint();
        if (std::ranges::all_of(chunks, &Job::is_over, job_of)) throw Cancelled();
      };
      try {
        step(chunks, std::cref(checkpoint));
      } catch (const std::exception&) {
        for (const Chunk& chunk : chunks) job_of(chunk).fail(std::current_exception());
      }
    }
  }
}

/// False when the engine is to stop.
bool Engine::wait_for_jobs(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  arrived_.wait(lock, stop, [this] { return !new_jobs_.empty(); });
  return !stop.stop_requested();
}

/// Drops the jobs that are over, and takes in the new ones. False if none are left.
bool Engine::gather_jobs() {
  jobs_.remove_if([this](const std::shared_ptr<Job>& job) {
    const bool over = job->is_over();
    if (over) scheduler_.remove(*job);
    return over;
  });
  const std::scoped_lock lock(mutex_);
  for (const auto& job : new_jobs_) scheduler_.add(*job);
  jobs_.splice(jobs_.end(), new_jobs_);
  return !jobs_.empty();
}

void Engine::make_drafts(std::span<const Chunk> chunks) const {
  const bool has_no_prompt = std::ranges::all_of(chunks, &Job::is_replying, job_of);
  int spare_rows = has_no_prompt ? rows_with_drafts_ - static_cast<int>(chunks.size()) : 0;
  for (const Chunk& chunk : chunks) {
    Job& job = job_of(chunk);
    job.draft.clear();
    try {
      job.make_draft(spare_rows);
    } catch (const std::exception&) {
      job.fail(std::current_exception());
    }
    spare_rows -= static_cast<int>(job.draft.size());
  }
}

void Engine::add_chunk(const Chunk& chunk) {
  Job& job = job_of(chunk);
  const int end = job.computed + chunk.rows;
  const int row_of_start = static_cast<int>(tokens_.size()) - job.computed;
  const int drafted = static_cast<int>(job.draft.size());
  for (int position = job.first_needed(); position < end + drafted; ++position)
    selected_.push_back(row_of_start + position);
  tokens_.insert(tokens_.end(), job.tokens.begin() + job.computed, job.tokens.begin() + end);
  tokens_.insert(tokens_.end(), job.draft.begin(), job.draft.end());
  token_types_.resize(tokens_.size());
  for (const ImageSpan& image : job.images) {
    if (image.first < job.computed || image.end > end) continue;
    image_embeddings_.insert(image_embeddings_.end(), image.embeddings->begin(), image.embeddings->end());
    for (int position = image.first; position < image.end; ++position) {
      image_rows_.push_back(row_of_start + position);
      token_types_[row_of_start + position] = 1;
    }
  }
  sequences_.push_back({.context = context_.get(),
                        .rows = chunk.rows + drafted,
                        .past = job.computed,
                        .pages = job.pages,
                        .sparse = job.sparse,
                        .reads = &job.reads});
}

void Engine::step(std::span<const Chunk> chunks, const std::function<void()>& checkpoint) {
  sequences_.clear();
  tokens_.clear();
  image_rows_.clear();
  image_embeddings_.clear();
  token_types_.clear();
  selected_.clear();
  make_drafts(chunks);
  bool exact = false;
  std::vector<int> first_rows;
  for (const Chunk& chunk : chunks) {
    first_rows.push_back(static_cast<int>(selected_.size()));
    add_chunk(chunk);
    exact |= std::ssize(selected_) > first_rows.back() && job_of(chunk).needs_all_logits();
  }
  const graph::Output logits = runner_->run({.sequences = sequences_,
                                             .inputs = {{models::kTokens, tokens_},
                                                        {models::kTokenTypes, token_types_},
                                                        {models::kReplacedRows, image_rows_},
                                                        {models::kReplacements, image_embeddings_},
                                                        {models::kSelectedRows, selected_}},
                                             .checkpoint = checkpoint,
                                             .exact_logits = exact})[0];
  for (std::size_t at = 0; at < chunks.size(); ++at) take_logits(chunks[at], logits, first_rows[at]);
}

void Engine::take_logits(const Chunk& chunk, const graph::Output& logits, int first_row) try {
  Job& job = job_of(chunk);
  int row = first_row;
  const int first = job.first_needed();
  scheduler_.commit(chunk);
  for (int position = first; position < job.computed; ++position) job.take_logits(position, logits.row(row++));
  // The keys and values of a wrong guess stay in the job's own page, until the right token's overwrite them.
  for (const int guess : job.draft) {
    if (job.is_over() || job.tokens.back() != guess) break;
    ++job.accepted_drafts;
    scheduler_.commit({&job, 1});
    job.take_logits(job.computed - 1, logits.row(row++));
  }
} catch (const std::exception&) {
  job_of(chunk).fail(std::current_exception());
}

}  // namespace hearth::text
