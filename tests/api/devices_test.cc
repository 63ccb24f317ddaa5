// Each back end runs the speech models as the plain interpreter does, for every kind of batch that a scheduler makes.

#include "models/parakeet.h"
#include "models/whisper.h"
#include "support/device_cases.h"
#include "support/random_scenario.h"
#include "support/seeded_parakeet.h"
#include "support/seeded_whisper.h"

namespace hearth::api {
namespace {

using graph::in_order;
using testing::Scenario;
using testing::SeededParakeet;
using testing::SeededWhisper;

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

Scenario whisper_scenario(const SeededWhisper& whisper) {
  constexpr int kSlots = 700;
  constexpr int kWhole = 0;
  constexpr int kBrief = 1;
  Script script(models::build_whisper(whisper.checkpoint, /*word_timestamps=*/true, kSlots));
  const auto encode_short_window = [&](int rows, int standing_for_padding) {
    Scenario::Run& run = script.add(models::kWhisperEncoder, {{kBrief, 2 * rows}});
    std::vector<int>& positions = run.indices[models::kPositions] = in_order(rows);
    std::vector<float>& log_counts = run.reals[models::kLogCounts] = std::vector<float>(rows);
    for (int row = rows - standing_for_padding; row < rows; ++row) {
      positions[row] = 599 - row;
      log_counts[row] = static_cast<float>(row % 4);
      run.indices[models::kReplacedRows].push_back(row);
    }
    run.reals[models::kReplacements] = script.dice.matrix(standing_for_padding, SeededWhisper::kWidth).values;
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

Scenario parakeet_scenario(const SeededParakeet& parakeet) {
  Script script(models::build_parakeet(parakeet.checkpoint));
  script.add(models::kParakeetEncoder, {{.rows = 203}, {.rows = 5}, {.rows = 530}});
  if (!parakeet.checkpoint.config.transducer) {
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
  static const SeededWhisper whisper;
  static const Scenario scenario = whisper_scenario(whisper);
  static const auto expected = interpret(scenario);
  expect_results(scenario, expected);
}

TEST_P(DeviceTest, RunsParakeetTdt) {
  static const SeededParakeet parakeet(SeededParakeet::Head::tdt);
  static const Scenario scenario = parakeet_scenario(parakeet);
  static const auto expected = interpret(scenario);
  expect_results(scenario, expected);
}

TEST_P(DeviceTest, RunsParakeetCtc) {
  static const SeededParakeet parakeet(SeededParakeet::Head::ctc);
  static const Scenario scenario = parakeet_scenario(parakeet);
  static const auto expected = interpret(scenario);
  expect_results(scenario, expected);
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
