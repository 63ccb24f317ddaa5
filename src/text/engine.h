#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "base/arbiter.h"
#include "formats/language/checkpoint.h"
#include "graph/program.h"
#include "hearth/generate_options.h"
#include "text/image_encoder.h"
#include "text/reply_grammar.h"
#include "text/scheduler.h"

namespace hearth::text {

/// A language model on a device.
struct Model {
  formats::LanguageConventions conventions;
  int vocabulary_size = 0;
  int context_length = 0;
  int cache_pages = 0;
  /// Its first graph has paged attention, and its second is the vision tower if there is one.
  std::unique_ptr<graph::Program> program;
  std::optional<formats::VisionConfig> vision;
  /// That of the program's device.
  Arbiter* arbiter = &cpu_arbiter();
};

struct Request {
  std::vector<int> prompt;
  GenerateOptions options;
  /// In place of the options' schema. May be null.
  std::shared_ptr<const ReplyGrammar> grammar;
  /// If above 0, the prompt's tokens from this one on are reported to `on_token`, before the reply's.
  int first_scored = 0;
  std::vector<ImageSpan> images;
};

class Job;

/// Runs the requests of all callers of one model, on a thread of its own.
class Engine {
 public:
  explicit Engine(Model model, Budget budget = {});
  ~Engine();

  const Model& model() const { return model_; }
  /// Only for a model with vision.
  ImageEncoder& image_encoder() { return *image_encoder_; }
  /// Throws what generate() would before it starts.
  void check(const Request& request) const;
  /// The reply's content is the plain text of its tokens.
  Reply generate(const Request& request);

 private:
  void serve(const std::stop_token& stop);
  bool wait_for_jobs(const std::stop_token& stop);
  bool gather_jobs();
  void make_drafts(std::span<const Chunk> chunks) const;
  void take_logits(const Chunk& chunk, const graph::Output& logits, int first_row);
  void add_chunk(const Chunk& chunk);
  void step(std::span<const Chunk> chunks, const std::function<void()>& checkpoint);

  Model model_;
  std::optional<ImageEncoder> image_encoder_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::list<std::shared_ptr<Job>> new_jobs_;

  // The rest belongs to the engine's thread.
  std::list<std::shared_ptr<Job>> jobs_;
  int rows_with_drafts_;
  Scheduler scheduler_;
  std::unique_ptr<graph::Context> context_;
  std::unique_ptr<graph::Runner> runner_;
  std::vector<graph::Sequence> sequences_;
  std::vector<int> tokens_;
  std::vector<int> token_types_;
  std::vector<int> image_rows_;
  std::vector<float> image_embeddings_;
  std::vector<int> selected_;
  std::jthread thread_;
};

}  // namespace hearth::text
