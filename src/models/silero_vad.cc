#include "models/silero_vad.h"

#include "base/embed.h"
#include "formats/safetensors.h"
#include "graph/passes.h"
#include "models/weights.h"

HEARTH_EMBED(hearth_silero_weights, HEARTH_SILERO_WEIGHTS);

namespace hearth::models {
namespace {

using namespace graph;

constexpr int kBins = kVadFrameSamples / 2 + 1;

/// The Fourier basis holds the real parts' rows and then the imaginary parts'.
WeightRef fourier_rows(const Tensor& basis, int first) {
  return std::make_shared<Weight>("stft", kBins, kVadFrameSamples, [=](int row, std::span<float> values) {
    basis.read((first + row) * values.size(), values);
  });
}

}  // namespace

Module build_silero_vad() {
  const std::string file = "the built-in voice activity model";
  const auto tensors = formats::parse_safetensors(file, hearth_silero_weights());
  const auto weight = [&](const std::string& name) { return weight_of(tensors.at(name), name, file); };
  const auto linear = [&](const std::string& name) { return Linear{weight(name + ".weight"), weight(name + ".bias")}; };

  Graph graph;
  const auto relu = [&](Value x) { return graph.add(Activate{Activation::relu}, {x}); };
  const Value frames = graph.add(real_input(kFeatures, kVadFrameSamples));
  const Tensor& basis = tensors.at("stft_conv.weight");
  Value x = graph.add(Magnitude{}, {graph.add(Linear{fourier_rows(basis, 0)}, {frames}),
                                    graph.add(Linear{fourier_rows(basis, kBins)}, {frames})});
  for (const auto& [name, stride] : {std::pair("conv1", 1), {"conv2", 2}, {"conv3", 2}, {"conv4", 1}}) {
    const Linear taps = linear(name);
    x = relu(graph.add(Convolution{.weight = taps.weight, .bias = taps.bias, .kernel = 3, .stride = stride}, {x}));
  }
  const Linear gates{weight("lstm_cell.weight_ih"), sum_of(weight("lstm_cell.bias_ih"), weight("lstm_cell.bias_hh"))};
  const Lstm lstm{weight("lstm_cell.weight_hh")};
  x = relu(graph.add(lstm, {graph.add(gates, {x}), graph.add(State{.name = "lstm", .width = lstm.weight->columns})}));
  graph.add_output(graph.add(linear("final_conv"), {x}));
  return {{fuse_epilogues(graph)}};
}

}  // namespace hearth::models
