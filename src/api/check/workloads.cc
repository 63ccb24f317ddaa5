#include "api/check/workloads.h"

#include <array>

#include "api/load_language_model.h"
#include "models/parakeet.h"
#include "models/whisper.h"
#include "speech/whisper/whisper.h"

namespace hearth::api {
namespace {

using graph::in_order;
using reference::Scenario;

/// Adds runs to a scenario.
class RunWriter {
 public:
  explicit RunWriter(graph::Module module) : scenario{std::move(module)} {}

  /// Binds seeded values to the inputs that have no default, and selects the last row of each sequence.
  Scenario::Run& add(std::string name, int index, std::vector<Scenario::Sequence> sequences) {
    Scenario::Run& run = scenario.runs.emplace_back(
        Scenario::Run{.graph = index, .sequences = std::move(sequences), .name = std::move(name)});
    const graph::Graph& graph = scenario.module.graphs[index];
    for (graph::Value value = 0; value < graph.size(); ++value) {
      const auto* input = std::get_if<graph::Input>(&graph[value].operation);
      if (input == nullptr) continue;
      if (input->name == models::kSelectedRows) {
        for (int end = 0; const Scenario::Sequence& sequence : run.sequences)
          run.indices[input->name].push_back((end += sequence.rows) - 1);
      } else if (input->name == models::kTokens) {
        const int vocabulary = graph.find<graph::Embed>()->as<graph::Embed>().table->rows;
        run.indices[input->name] = numbers.take_indices(run.rows_of(graph, value), vocabulary);
      } else if (input->if_unbound == graph::Input::Default::required) {
        run.reals[input->name] = numbers.take(run.rows_of(graph, value) * input->width);
      }
    }
    return run;
  }

  Scenario scenario;
  SeededNumbers numbers;
};

/// Makes the last rows of each window stand for its padding, as speech/whisper/short_window.h does.
void shorten_windows(Scenario::Run& run, const formats::WhisperConfig& config, SeededNumbers& numbers) {
  constexpr int kPaddingRows = 20;
  std::vector<int>& positions = run.indices[models::kPositions];
  for (const Scenario::Sequence& window : run.sequences) {
    const int rows = window.rows / 2;
    for (int row = 0; row < rows; ++row) {
      const bool is_padding = row >= rows - kPaddingRows;
      if (is_padding) run.indices[models::kReplacedRows].push_back(static_cast<int>(positions.size()));
      positions.push_back(is_padding ? config.encoder.positions - rows + row : row);
      run.reals[models::kLogCounts].push_back(is_padding ? static_cast<float>(row % 4) : 0);
    }
  }
  run.reals[models::kReplacements] = numbers.take(run.sequences.size() * kPaddingRows * config.width);
}

Scenario whisper_workload(SeededCheckpoints& checkpoints, Precision /*precision*/) {
  const formats::WhisperConfig config{
      .mel_bands = 80,
      .width = 384,
      .vocabulary_size = 51865,
      .encoder = {.layers = 1, .heads = 6, .feed_forward_width = 1536, .positions = 1500},
      .decoder = {.layers = 1, .heads = 6, .feed_forward_width = 1536, .positions = 448},
      .alignment_heads = {{.layer = 0, .head = 4}}};
  graph::Module module =
      models::build_whisper(checkpoints.whisper(config), /*word_timestamps=*/true, speech::kCacheSlots);
  // The encoder has no output of its own, and the decoder would average a fault in a few of its rows away.
  graph::Graph& encoder = module.graphs[models::kWhisperEncoder];
  encoder.add_output(encoder.find<graph::StoreCrossCache>()->inputs[1]);

  RunWriter runs(std::move(module));
  runs.add("window", models::kWhisperEncoder, {{0, speech::kWindowFrames}});
  shorten_windows(runs.add("3 clips", models::kWhisperEncoder, {{1, 150}, {2, 90}, {3, 262}}), config, runs.numbers);
  runs.add("prompts", models::kWhisperDecoder,
           {{0, 40, in_order(40)}, {1, 3, in_order(3)}, {2, 3, in_order(3)}, {3, 4, in_order(4)}});
  runs.add("step", models::kWhisperDecoder, {{0, 1, in_order(41)}});
  runs.add("4 steps", models::kWhisperDecoder,
           {{0, 1, in_order(42)}, {1, 1, in_order(4)}, {2, 1, in_order(4)}, {3, 1, in_order(5)}});
  // Past slot 512, a device moves its KV cache to a larger one.
  std::vector<Scenario::Sequence> beams;
  for (const int slot : {4, 5, 511, 512, 600}) beams.push_back({1, 1, {0, 1, 2, 3, slot}});
  runs.add("5 beams", models::kWhisperDecoder, beams);
  runs.add("aligner", models::kWhisperCharacterAligner, {{3, 30, in_order(30)}});
  return std::move(runs.scenario);
}

Scenario parakeet_workload(SeededCheckpoints& checkpoints, Precision /*precision*/) {
  RunWriter runs(models::build_parakeet(checkpoints.parakeet(
      {.mel_bands = 128,
       .width = 1024,
       .layers = 1,
       .heads = 8,
       .feed_forward_width = 4096,
       .kernel_size = 9,
       .subsampling_channels = 256,
       .vocabulary_size = 8193,
       .blank = 8192,
       .transducer = {{.width = 640, .layers = 1, .max_symbols_per_step = 10, .durations = {0, 1, 2, 3, 4}}}})));
  runs.add("2 clips", models::kParakeetEncoder, {{.rows = 301}, {.rows = 90}});
  runs.add("predictor", models::kParakeetPredictor, {{0, 3}, {1, 1}});
  runs.add("joint", models::kParakeetJoint, {{.rows = 1}, {.rows = 1}});
  return std::move(runs.scenario);
}

Scenario llama_workload(SeededCheckpoints& checkpoints, Precision precision) {
  const formats::LanguageCheckpoint checkpoint = checkpoints.llama({.family = "llama",
                                                                    .vocabulary_size = 49152,
                                                                    .width = 576,
                                                                    .feed_forward_width = 1536,
                                                                    .heads = 9,
                                                                    .key_heads = 3,
                                                                    .head_size = 64,
                                                                    .context_length = 512,
                                                                    .epsilon = 1e-5F,
                                                                    .attention_scale = 0.125F,
                                                                    .masks = {"full_attention", "full_attention"}});
  RunWriter runs(language_module(checkpoint, {.precision = precision, .cache_tokens = 512}));
  const std::vector<int> pages = {2, 0, 3};
  runs.add("prompts", 0, {{.context = 0, .rows = 150, .pages = pages}, {.context = 0, .rows = 9, .pages = {1}}});
  runs.add("step", 0, {{.context = 0, .rows = 1, .past = 150, .pages = pages}});
  runs.add(
      "2 steps", 0,
      {{.context = 0, .rows = 1, .past = 151, .pages = pages}, {.context = 0, .rows = 1, .past = 9, .pages = {1}}});
  return std::move(runs.scenario);
}

constexpr std::array<Workload, 3> kWorkloads = {{
    {"whisper", "Whisper tiny, one layer of the encoder and of the decoder", true, whisper_workload},
    {"parakeet", "Parakeet TDT 0.6B, one layer", true, parakeet_workload},
    {"llama", "SmolLM2 135M, two layers", false, llama_workload},
}};

}  // namespace

std::span<const Workload> workloads() { return kWorkloads; }

}  // namespace hearth::api
