// Each back end runs the speech models as the plain interpreter does, for every kind of batch that a scheduler makes.

#include "api/check/seeded_checkpoints.h"
#include "models/parakeet.h"
#include "models/whisper.h"
#include "support/device_cases.h"
#include "support/random_scenario.h"

namespace hearth::api {
namespace {

using graph::in_order;
using testing::Scenario;

SeededCheckpoints checkpoints;

const formats::WhisperConfig kSmallWhisper{16, 128, 200, {2, 2, 192, 600}, {2, 2, 192, 64}, {{1, 1}, {1, 0}}};
/// It has the real one's settings.
const formats::ParakeetConfig kSmallTdt{
    .mel_bands = 16,
    .width = 128,
    .layers = 2,
    .heads = 1,
    .feed_forward_width = 192,
    .kernel_size = 9,
    .subsampling_channels = 32,
    .vocabulary_size = 90,
    .blank = 89,
    .transducer = {{.width = 64, .layers = 2, .max_symbols_per_step = 10, .durations = {0, 1, 2, 3, 4}}}};
/// It has the other settings: biases, a scaled input, and sizes that are no multiples of 64.
const formats::ParakeetConfig kSmallCtc{.mel_bands = 16,
                                        .width = 72,
                                        .layers = 2,
                                        .heads = 3,
                                        .feed_forward_width = 100,
                                        .kernel_size = 5,
                                        .subsampling_channels = 12,
                                        .vocabulary_size = 90,
                                        .blank = 89,
                                        .attention_bias = true,
                                        .convolution_bias = true,
                                        .scale_input = true};

/// Adds runs of a model to a scenario.
class Script {
 public:
  explicit Script(graph::Module module) : scenario{std::move(module)} {}

  /// Binds random values to the inputs that have no default, and leaves the others to the caller.
  Scenario::Run& add(int graph, std::vector<Scenario::Sequence> sequences) {
    Scenario::Run& run = scenario.runs.emplace_back(Scenario::Run{graph, std::move(sequences)});
    bind_random_inputs(scenario.module.graphs[graph], run, dice);
    for (const graph::Node& node : scenario.module.graphs[graph].nodes()) {
      const auto* input = std::get_if<graph::Input>(&node.operation);
      if (input == nullptr || input->if_unbound == graph::Input::Default::required) continue;
      run.reals.erase(input->name);
      run.indices.erase(input->name);
    }
    return run;
  }

  Scenario scenario;
  testing::Dice dice{2};
};

Scenario whisper_scenario() {
  constexpr int kSlots = 700;
  constexpr int kWhole = 0;
  constexpr int kBrief = 1;
  Script script(models::build_whisper(checkpoints.whisper(kSmallWhisper), /*word_timestamps=*/true, kSlots));
  const auto encode_short_window = [&](int rows, int standing_for_padding) {
    Scenario::Run& run = script.add(models::kWhisperEncoder, {{kBrief, 2 * rows}});
    std::vector<int>& positions = run.indices[models::kPositions] = in_order(rows);
    std::vector<float>& log_counts = run.reals[models::kLogCounts] = std::vector<float>(rows);
    for (int row = rows - standing_for_padding; row < rows; ++row) {
      positions[row] = 599 - row;
      log_counts[row] = static_cast<float>(row % 4);
      run.indices[models::kReplacedRows].push_back(row);
    }
    run.reals[models::kReplacements] = script.dice.matrix(standing_for_padding, kSmallWhisper.width).values;
  };
  const auto decode = [&](std::vector<Scenario::Sequence> sequences, std::vector<int> selected) {
    script.add(models::kWhisperDecoder, std::move(sequences)).indices[models::kSelectedRows] = std::move(selected);
  };

  script.add(models::kWhisperEncoder, {{kWhole, 1200}});
  encode_short_window(300, 9);
  // A used context takes a shorter window.
  encode_short_window(70, 20);
  // Two prompts, and then a step with beams.
  decode({{kWhole, 40, in_order(40)}, {kBrief, 3, in_order(3)}}, {0, 39, 42, 42});
  decode({{kWhole, 1, in_order(41)}, {kBrief, 1, {0, 1, 2, 3}}, {kBrief, 1, {0, 1, 2, 5}}}, {0, 1, 2});
  // Beams that outgrow the cache's first size, and a step after that.
  decode({{kBrief, 1, {0, 1, 2, 5, kSlots - 1}}, {kBrief, 1, {0, 1, 2, 5, 6}}}, {0, 1});
  decode({{kBrief, 1, {0, 1, 2, 5, kSlots - 1, 7}}}, {0});
  script.add(models::kWhisperAligner, {{kBrief, 10, in_order(10)}}).indices[models::kSelectedRows] = in_order(10);
  return script.scenario;
}

/// More windows than OpenVINO takes in one inference, in batches that grow, shrink and change their order.
Scenario many_windows_scenario() {
  constexpr int kWindows = 6;
  Script script(models::build_whisper(checkpoints.whisper(kSmallWhisper), /*word_timestamps=*/false, 64));
  std::vector<Scenario::Sequence> windows(kWindows);
  for (int window = 0; window < kWindows; ++window) windows[window] = {window, 40 + 22 * window};
  script.add(models::kWhisperEncoder, windows);
  std::vector<int> lengths(kWindows);
  // A window that comes twice has two beams, which differ in their last slot.
  for (const std::vector<int>& batch :
       {std::vector{0, 1, 2, 3, 4, 5}, {4, 1}, {5, 3, 0, 2}, {2}, {3, 4, 5}, {0, 1, 0, 2, 1}}) {
    std::vector<Scenario::Sequence> sequences;
    int all_rows = 0;
    for (const int window : batch) {
      const int rows = lengths[window] == 0 ? 1 + window : 1;
      const bool is_second_beam = std::ranges::count(sequences, window, &Scenario::Sequence::context) != 0;
      sequences.push_back({window, rows, in_order(lengths[window] += is_second_beam ? 0 : rows)});
      if (is_second_beam) ++sequences.back().slots.back();
      all_rows += rows;
    }
    script.add(models::kWhisperDecoder, sequences).indices[models::kSelectedRows] = in_order(all_rows);
  }
  return script.scenario;
}

Scenario parakeet_scenario(const formats::ParakeetConfig& config) {
  Script script(models::build_parakeet(checkpoints.parakeet(config)));
  script.add(models::kParakeetEncoder, {{.rows = 203}, {.rows = 5}, {.rows = 530}});
  if (!config.transducer) {
    script.add(models::kParakeetEncoder, {{.rows = models::kParakeetMaxFrames * models::kParakeetSubsampling}});
    return script.scenario;
  }
  script.add(models::kParakeetPredictor, {{0, 1}, {1, 1}, {2, 1}});
  script.add(models::kParakeetPredictor, {{2, 1}, {0, 1}});
  script.add(models::kParakeetPredictor, {{0, 1}, {1, 1}});
  script.add(models::kParakeetJoint, {{.rows = 37}});
  script.add(models::kParakeetJoint, {{.rows = 1}, {.rows = 1}, {.rows = 1}});
  return script.scenario;
}

class DeviceTest : public testing::OnDevice {
 protected:
  void expect_results(const Scenario& scenario, const std::vector<testing::Result>& expected) const {
    const testing::WorstError worst = worst_error(play(scenario, *load(scenario.module)), expected);
    EXPECT_LT(worst.error, tolerance()) << worst.where;
  }
};

TEST_P(DeviceTest, RunsWhisper) {
  static const Scenario scenario = whisper_scenario();
  static const auto expected = interpret(scenario);
  expect_results(scenario, expected);
}

TEST_P(DeviceTest, DecodesManyWindowsTogether) {
  static const Scenario scenario = many_windows_scenario();
  static const auto expected = interpret(scenario);
  expect_results(scenario, expected);
}

TEST_P(DeviceTest, RunsParakeetTdt) {
  static const Scenario scenario = parakeet_scenario(kSmallTdt);
  static const auto expected = interpret(scenario);
  expect_results(scenario, expected);
}

TEST_P(DeviceTest, RunsParakeetCtc) {
  static const Scenario scenario = parakeet_scenario(kSmallCtc);
  static const auto expected = interpret(scenario);
  expect_results(scenario, expected);
}

TEST(OpenVino, TakesFourWindowsInOneInference) {
  if (std::ranges::count(usable_devices(), "openvino:cpu", &Device::name) == 0) GTEST_SKIP() << "no OpenVINO";
  const Scenario scenario = many_windows_scenario();
  const auto program = find_device("openvino:cpu").load(scenario.module, {.precision = Precision::f32});
  std::vector<std::unique_ptr<graph::Context>> contexts;
  std::vector<graph::Sequence> windows;
  std::vector<graph::Sequence> steps;
  const std::vector<int> first_slot = {0};
  for (int window = 0; window < 6; ++window) {
    windows.push_back({contexts.emplace_back(program->create_context()).get(), 20});
    steps.push_back({contexts.back().get(), 1, first_slot});
  }
  const std::vector<float> features(6 * 20 * kSmallWhisper.mel_bands);
  program->create_runner(models::kWhisperEncoder)->run({windows, {{models::kFeatures, features}}});
  // A checkpoint comes before each inference.
  int inferences = 0;
  const std::vector<int> tokens = in_order(6);
  program->create_runner(models::kWhisperDecoder)->run({steps, {{models::kTokens, tokens}}, [&] { ++inferences; }});
  EXPECT_EQ(inferences, 2);
}

INSTANTIATE_TEST_SUITE_P(OwnKernels, DeviceTest,
                         ::testing::Combine(::testing::Values("cpu"), ::testing::Values(Precision::f32)),
                         testing::device_case_name);
INSTANTIATE_TEST_SUITE_P(EveryBackEnd, DeviceTest,
                         ::testing::Combine(testing::kOtherDevices,
                                            ::testing::Values(Precision::f32, Precision::f16, Precision::int8)),
                         testing::device_case_name);

}  // namespace
}  // namespace hearth::api
