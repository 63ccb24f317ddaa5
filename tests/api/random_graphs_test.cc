// Each device computes what the plain interpreter does for seeded random graphs, or says which operation it lacks.

#include <gmock/gmock.h>

#include "support/device_cases.h"
#include "support/random_scenario.h"

namespace hearth::api {
namespace {

class RandomGraphsOnDevice : public testing::OnDevice {
 protected:
  void expect_matches_interpreter(const testing::Scenario& scenario, const graph::Program& program) const {
    testing::WorstError worst;
    ASSERT_NO_THROW(worst = worst_error(play(scenario, program), interpret(scenario))) << scenario.description();
    EXPECT_LT(worst.error, tolerance()) << worst.where << '\n' << scenario.description();
  }
};

TEST_P(RandomGraphsOnDevice, RunIfTheyArePortable) {
  constexpr unsigned kScenarios = 20;
  std::set<std::string_view> operations = {"RopeAngles", "Rope"};
  for (unsigned seed = 0; seed < kScenarios; ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    const testing::Scenario scenario = testing::random_scenario(seed, /*is_portable=*/true);
    expect_matches_interpreter(scenario, *load(scenario.module));
    operations.merge(testing::operations_in(scenario.module));
  }
  EXPECT_EQ(operations.size(), std::variant_size_v<graph::Operation>);
}

TEST_P(RandomGraphsOnDevice, AreElseRunOrRefusedByNameAtLoad) {
  constexpr unsigned kScenarios = 10;
  for (unsigned seed = 100; seed < 100 + kScenarios; ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    const testing::Scenario scenario = testing::random_scenario(seed);
    std::unique_ptr<graph::Program> program;
    try {
      program = load(scenario.module);
    } catch (const Error& refusal) {
      std::vector<::testing::Matcher<std::string>> names_one;
      for (const std::string_view name : testing::operations_in(scenario.module)) {
        names_one.emplace_back(
            ::testing::ContainsRegex(std::format("the {} device lacks the operation {}[ :]", device(), name)));
      }
      EXPECT_THAT(refusal.what(), ::testing::AnyOfArray(names_one));
      continue;
    }
    expect_matches_interpreter(scenario, *program);
  }
}

INSTANTIATE_TEST_SUITE_P(Exact, RandomGraphsOnDevice,
                         ::testing::Combine(testing::kOtherDevices, ::testing::Values(Precision::f32)),
                         testing::device_case_name);
// Below f32, ggml keeps its KV caches in f16 and uses its fused attention. An NPU has no f32.
INSTANTIATE_TEST_SUITE_P(Compressed, RandomGraphsOnDevice,
                         ::testing::Combine(::testing::Values("ggml:cpu", "openvino:npu"),
                                            ::testing::Values(Precision::int8)),
                         testing::device_case_name);

}  // namespace
}  // namespace hearth::api
