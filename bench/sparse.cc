// hearth_sparse MODEL THREADS TEXT_FILE LENGTH THRESHOLD[:BLOCK[:STRIDE[:START]]]...
//
// Reads LENGTH tokens of the text under each setting, and prints a line of JSON for each: the time in attention and in
// all, the density, and the perplexity of the tokens that follow.

#include <iostream>

#include "api/load_language_model.h"
#include "backends/cpu/pad_to_tiles.h"
#include "base/mapping.h"
#include "hub/resolve.h"
#include "text/chat.h"

namespace hearth {
namespace {

using Clock = std::chrono::steady_clock;

/// Or as many as the context has room for.
constexpr int kMaxFollowingTokens = 1024;

/// Adds up the time between a run's checkpoints, for the nodes that are attention.
class TimedRunner final : public graph::Runner {
 public:
  TimedRunner(std::unique_ptr<graph::Runner> inner, const graph::Graph& graph, double& seconds)
      : inner_(std::move(inner)), graph_(graph), seconds_(seconds) {}

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    graph::Batch timed = batch;
    timed.checkpoint = [this, node = -1, start = Clock::now()]() mutable {
      const std::chrono::duration<double> taken = Clock::now() - std::exchange(start, Clock::now());
      if (node >= 0 && graph_[node].is<graph::Attention>()) seconds_ += taken.count();
      ++node;
    };
    return inner_->run(timed);
  }

 private:
  std::unique_ptr<graph::Runner> inner_;
  const graph::Graph& graph_;
  double& seconds_;
};

struct TimedProgram final : graph::Program {
  TimedProgram(const graph::Program& program, const graph::Graph& its_graph) : inner(program), graph(its_graph) {}
  std::unique_ptr<graph::Runner> create_runner(int index) const override {
    return std::make_unique<TimedRunner>(inner.create_runner(index), graph, attention_seconds);
  }
  std::unique_ptr<graph::Context> create_context() const override { return inner.create_context(); }

  const graph::Program& inner;
  const graph::Graph& graph;
  mutable double attention_seconds = 0;
};

SparseAttention parse_setting(const std::string& text) {
  SparseAttention sparse{.start = 0};
  std::istringstream parts(text);
  char colon = 0;
  parts >> sparse.threshold >> colon >> sparse.block_size >> colon >> sparse.stride >> colon >> sparse.start;
  return sparse;
}

void run(const std::vector<std::string>& arguments) {
  const int length = std::stoi(arguments.at(3));
  const auto checkpoint = formats::open_language_checkpoint(hub::resolve_model(arguments.at(0), {}));
  const int following = std::min(kMaxFollowingTokens, checkpoint.config.context_length - length - 1);
  if (following < 1) throw std::runtime_error("the model's context is too short");
  const ModelOptions options{
      .threads = std::stoi(arguments.at(1)), .context_length = length + following + 1, .cache_tokens = 1};
  const text::Model model = api::load_language_model(checkpoint, options);
  // The runner's checkpoints come between the nodes of the padded graph.
  const graph::Graph graph = cpu::pad_to_tiles(api::language_module(checkpoint, options).graphs[0]);
  std::vector<int> tokens = text::prompt_tokens(model.conventions, Mapping::of_file(arguments.at(2)).text());
  if (std::ssize(tokens) < length + following) throw std::runtime_error("the text is too short");
  tokens.resize(length + following);

  for (const std::string& setting : std::span(arguments).subspan(4)) {
    auto program = std::make_unique<TimedProgram>(*model.program, graph);
    const double& attention_seconds = program->attention_seconds;
    text::Engine engine(
        {model.conventions, model.vocabulary_size, model.context_length, model.cache_pages, std::move(program)});
    const SparseAttention sparse = parse_setting(setting);
    const Reply prompt = engine.generate(
        {{tokens.begin(), tokens.begin() + length}, {.max_tokens = 1, .temperature = 0, .sparse = sparse}});
    text::Json line = {{"setting", setting},
                       {"attention_seconds", attention_seconds},
                       {"seconds", prompt.prompt_seconds},
                       {"density", prompt.attention_density}};
    // This finds the prompt in the cache.
    const Reply scored = engine.generate({tokens, {.max_tokens = 1, .logprobs = 0, .sparse = sparse}, nullptr, length});
    double total = 0;
    for (int at = 0; at < following; ++at) total += scored.logprobs.at(at).logprob;
    line["perplexity"] = std::exp(-total / following);
    std::cout << line << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace hearth

int main(int argc, char** argv) try { hearth::run({argv + 1, argv + argc}); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
