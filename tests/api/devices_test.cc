// Each back end computes what the CPU's does in f32, for every kind of batch that the scheduler makes.

#include "api/devices.h"

#include <gtest/gtest.h>

#include <numeric>

#include "base/precision_name.h"
#include "hearth/error.h"
#include "models/whisper.h"
#include "support/seeded_whisper.h"

namespace hearth::api {
namespace {

using testing::SeededWhisper;
using Floats = std::vector<float>;

constexpr int kSlots = 700;

std::vector<int> counting(int count, int first = 0) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Puts a model through its paces, and keeps all that comes out.
class Exercise {
 public:
  explicit Exercise(const ModelOptions& options)
      : program_(
            choose_speech_device(options).load(models::build_whisper(whisper_.checkpoint, true, kSlots), options)) {
    const auto whole = program_->create_context();
    const auto brief = program_->create_context();
    encode(*whole, 600, 0);
    encode(*brief, 300, 9);
    // A used context takes a shorter window.
    encode(*brief, 70, 20);

    const std::vector<int> prompt = counting(40);
    const std::vector<int> start = counting(3);
    decode("two prompts", {{whole.get(), 40, prompt}, {brief.get(), 3, start}}, {0, 39, 42, 42});
    std::vector<int> next = counting(41);
    std::vector<int> left = {0, 1, 2, 3};
    std::vector<int> right = {0, 1, 2, 5};
    decode("a step with beams", {{whole.get(), 1, next}, {brief.get(), 1, left}, {brief.get(), 1, right}}, {0, 1, 2});
    left = right;
    left.push_back(kSlots - 1);
    right.push_back(6);
    decode("beams that outgrow the cache", {{brief.get(), 1, left}, {brief.get(), 1, right}}, {0, 1});
    left.push_back(7);
    decode("a step after that", {{brief.get(), 1, left}}, {0});
    align(*brief, 50);
  }

  std::map<std::string, Floats> results;

 private:
  void encode(graph::Context& context, int rows, int standing_for_padding) {
    std::vector<int> positions = counting(rows);
    Floats log_counts(rows);
    for (int row = rows - standing_for_padding; row < rows; ++row) {
      positions[row] = 599 - row;
      log_counts[row] = static_cast<float>(row % 4);
    }
    const Floats substitutes = testing::random_matrix(standing_for_padding, SeededWhisper::kWidth, random_).values;
    const Floats features = testing::random_matrix(2 * rows, SeededWhisper::kBands, random_).values;
    graph::Sequence sequence{&context, 2 * rows};
    if (standing_for_padding > 0) sequence = {&context, 2 * rows, {}, positions, log_counts, substitutes};
    encoder_->run({.sequences = {&sequence, 1}, .features = features});
  }

  std::span<const graph::Output> run(graph::Runner& runner, const std::vector<graph::Sequence>& sequences,
                                     const std::vector<int>& selected) {
    std::vector<int> tokens;
    for (const graph::Sequence& sequence : sequences) {
      for (int row = 0; row < sequence.rows; ++row) tokens.push_back(random_() % SeededWhisper::kVocabulary);
    }
    return runner.run({.sequences = sequences, .tokens = tokens, .selected_rows = selected});
  }

  void decode(const std::string& name, const std::vector<graph::Sequence>& sequences,
              const std::vector<int>& selected) {
    const graph::Output logits = run(*decoder_, sequences, selected)[0];
    for (int row = 0; row < std::ssize(selected); ++row)
      std::ranges::copy(logits.row(row), std::back_inserter(results[name]));
  }

  void align(graph::Context& context, int columns) {
    const auto aligner = program_->create_runner(models::kWhisperAligner);
    const std::vector<int> rows = counting(10);
    const auto outputs = run(*aligner, {{&context, 10, rows}}, rows);
    for (const int row : rows) {
      std::ranges::copy(outputs[0].row(row), std::back_inserter(results["the aligner's logits"]));
      for (const graph::Output& head : outputs.subspan(1)) {
        for (const float score : head.row(row).first(columns)) results["scores"].push_back(score - head.row(row)[0]);
      }
    }
  }

  SeededWhisper whisper_;
  std::mt19937 random_{2};
  std::unique_ptr<graph::Program> program_;
  std::unique_ptr<graph::Runner> encoder_ = program_->create_runner(models::kWhisperEncoder);
  std::unique_ptr<graph::Runner> decoder_ = program_->create_runner(models::kWhisperDecoder);
};

using DeviceCase = std::tuple<std::string, Precision>;
class DeviceTest : public ::testing::TestWithParam<DeviceCase> {};

TEST_P(DeviceTest, ComputesWhatTheCpuDoes) {
  const auto [name, precision] = GetParam();
  const ModelOptions options{
      .device = name.substr(0, name.find(' ')), .precision = precision, .static_shapes = name.ends_with("static")};
  try {
    find_device(options.device);
  } catch (const OptionError& absent) {
    GTEST_SKIP() << absent.what();
  }
  if (options.device == "openvino:npu" && precision == Precision::f32) GTEST_SKIP() << "an NPU has no f32";
  // ggml's Vulkan kernels round their inputs to f16 in any case.
  const double tolerance = precision == Precision::int8                      ? 0.15
                           : precision == Precision::f32 && name != "vulkan" ? 2e-4
                                                                             : 0.03;
  static const Exercise expected({.device = "cpu", .precision = Precision::f32});
  const Exercise found(options);
  for (const auto& [what, values] : expected.results) {
    double worst = 0;
    for (std::size_t at = 0; at < values.size(); ++at) {
      const double error = std::abs(values[at] - found.results.at(what).at(at));
      if (!(error <= worst)) worst = std::isnan(error) ? HUGE_VAL : error;
    }
    EXPECT_LT(worst, tolerance) << what;
  }
}

INSTANTIATE_TEST_SUITE_P(EveryBackEnd, DeviceTest,
                         ::testing::Combine(::testing::Values("openvino:cpu", "openvino:cpu static", "openvino:gpu",
                                                              "openvino:npu", "vulkan", "ggml:cpu"),
                                            ::testing::Values(Precision::f32, Precision::f16, Precision::int8)),
                         [](const ::testing::TestParamInfo<DeviceCase>& test) {
                           std::string name =
                               std::format("{}_{}", get<0>(test.param), precision_name(get<1>(test.param)));
                           std::ranges::replace_if(name, [](char c) { return c == ':' || c == ' '; }, '_');
                           return name;
                         });

}  // namespace
}  // namespace hearth::api
