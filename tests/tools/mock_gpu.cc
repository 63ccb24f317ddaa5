// A back end with one discrete GPU, "mock", which computes with the CPU's kernels and fails as it is told to.
// support/mock_gpu.py describes the files in $MOCK_GPU that steer it.

#include <cmath>
#include <csignal>
#include <fstream>
#include <thread>

#include "backends/cpu/cpu_backend.h"
#include "base/environment.h"
#include "base/version.h"
#include "graph/backend.h"

namespace hearth {
namespace {

std::filesystem::path mock_file(const char* name) { return environment_variable("MOCK_GPU").value_or("") + '/' + name; }

std::string setting(const char* name) {
  std::string line;
  std::getline(std::ifstream(mock_file(name)), line);
  return line;
}

void note(std::string_view event) { std::ofstream(mock_file("events"), std::ios::app) << event << '\n'; }

graph::Graph with_wrong_attention(const graph::Graph& right) {
  graph::Graph wrong;
  for (graph::Node node : right.nodes()) {
    if (auto* attention = std::get_if<graph::Attention>(&node.operation)) attention->scale *= 1.25F;
    wrong.add(node.operation, node.inputs);
  }
  for (const graph::Value output : right.outputs()) wrong.add_output(output);
  return wrong;
}

class MockRunner final : public graph::Runner {
 public:
  explicit MockRunner(std::unique_ptr<graph::Runner> sound) : sound_(std::move(sound)) {}

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    const std::string fault = setting("fault");
    if (fault == "crash") std::raise(SIGKILL);
    if (fault == "hang") note("hanging");
    while (setting("fault") == "hang") std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (fault == "lost" || (fault == "lost soon" && ++runs_ > 2)) throw graph::DeviceError("mock: device lost");
    const std::span<const graph::Output> outputs = sound_->run(batch);
    // Only Whisper's full window is this long.
    if (!outputs.empty() && batch.sequences[0].rows == 3000) {
      if (fault == "wrong row") std::ranges::copy(outputs[0].row(1498), outputs[0].row(1499).begin());
      if (fault == "not a number") outputs[0].row(700)[5] = NAN;
    }
    return outputs;
  }

 private:
  std::unique_ptr<graph::Runner> sound_;
  int runs_ = 0;
};

class MockProgram final : public graph::Program {
 public:
  explicit MockProgram(std::unique_ptr<graph::Program> sound) : sound_(std::move(sound)) {}

  std::unique_ptr<graph::Runner> create_runner(int graph) const override {
    return std::make_unique<MockRunner>(sound_->create_runner(graph));
  }
  std::unique_ptr<graph::Context> create_context() const override { return sound_->create_context(); }

 private:
  std::unique_ptr<graph::Program> sound_;
};

class MockBackend final : public graph::Backend {
 public:
  std::vector<graph::Device> devices() const override {
    return {{"mock", "A mock GPU", graph::DeviceKind::discrete_gpu, setting("driver")}};
  }

  std::unique_ptr<graph::Program> load(graph::Module module, const ModelOptions& options) const override {
    note(module.sources.empty() ? "trial" : "model");
    if (setting("fault") == "no memory") throw graph::DeviceError("mock: too little free memory");
    if (setting("fault") == "wrong attention") {
      for (graph::Graph& graph : module.graphs) graph = with_wrong_attention(graph);
    }
    return std::make_unique<MockProgram>(
        cpu::load(std::move(module), {.precision = Precision::f32, .threads = options.threads}));
  }
};

}  // namespace
}  // namespace hearth

const hearth::graph::Backend* hearth_backend(const char* version) {
  static const hearth::MockBackend backend;
  return version == hearth::kVersion ? &backend : nullptr;
}
