#include <algorithm>

#include "backends/cpu/convolution_kind.h"
#include "backends/cpu/share_matmul.h"

namespace hearth::cpu {
namespace {

using kernels::kTile;

/// Gives each output row, for each band, all the inputs that its taps cover, as the operand of a matmul.
kernels::Operand im2col(const graph::Convolution& convolution, const Step& step) {
  constexpr int kRowsAtOnce = 8;
  ExecutionContext& exec = step.exec;
  const Activations& input = *step.inputs[0];
  const BatchLayout& layout = *step.output.layout;
  const int channels = convolution.input_channels();
  const int columns = round_up(convolution.weight->columns, kTile);
  const int bands = convolution.output_bands();
  const int rows = step.output.rows;
  exec.shared_scratch.reserve(exec.operand_span_bytes() * rows * bands * (columns / kTile));
  const kernels::Operand operand{exec.shared_scratch.data(), rows, 0, exec.operand_form};

  const auto copy_taps = [&](int row, int band, float* values) {
    const int index = layout.sequence_of(row);
    const BatchLayout::Run& source = input.layout->sequences()[index];
    const int top = (row - layout.sequences()[index].first) * convolution.stride - convolution.kernel / 2;
    const int left = band * convolution.stride - convolution.band_kernel / 2;
    for (int tap = 0; tap < convolution.taps(); ++tap) {
      const int y = top + tap / convolution.band_kernel;
      const int x = left + tap % convolution.band_kernel;
      if (y >= 0 && y < source.rows && x >= 0 && x < convolution.bands)
        std::copy_n(input.floats[source.first + y] + x * channels, channels, values + tap * channels);
    }
  };
  exec.pool.for_each(ceil_div(rows, kRowsAtOnce), [&](int task, int worker) {
    const int first = task * kRowsAtOnce;
    const int count = std::min(kRowsAtOnce, rows - first);
    const kernels::Rows values{exec.scratch<float>(worker, kRowsAtOnce * columns), columns};
    for (int band = 0; band < bands; ++band) {
      std::fill_n(values.data, count * columns, 0.F);
      for (int row = 0; row < count; ++row) copy_taps(first + row, band, values[row]);
      exec.kernels.elementwise(values, count, columns, kernels::Activation::none, {},
                               {{}, operand.from(first, band * columns)});
    }
  });
  return operand;
}

/// The job for one tile of the channels, over all rows of a sequence of the input. It has no output yet.
kernels::DepthwiseConvolution depthwise_job(const graph::Convolution& convolution, const WeightStore& weights,
                                            const Activations& input, int sequence, int tile) {
  const BatchLayout::Run& source = input.layout->sequences()[sequence];
  const bool one_channel = kind_of(convolution) == ConvolutionKind::one_channel;
  const float* bias = weights.floats(convolution.bias).data;
  return {.input = input.from(source.first, one_channel ? 0 : tile * kTile).floats,
          .input_end = source.rows,
          .input_band_stride = convolution.input_channels(),
          .has_one_input_channel = one_channel,
          .bands = convolution.bands,
          .kernel = convolution.kernel,
          .band_kernel = convolution.band_kernel,
          .stride = convolution.stride,
          .weights = weights.taps(convolution.weight) + tile * convolution.taps() * kTile,
          .bias = bias != nullptr ? bias + tile * kTile : nullptr,
          .activation = kernel_activation(convolution.activation),
          .output_band_stride = convolution.weight->rows};
}

/// Computes the rows of an inlined convolution that `reader` needs, into scratch memory, and points `reader` there.
void compute_inlined(const Step& step, int sequence, int tile, int worker, kernels::DepthwiseConvolution& reader) {
  const Activations& input = *step.inputs[0];
  kernels::DepthwiseConvolution job =
      depthwise_job(*input.inlined, step.exec.weights, *input.inlined_input, sequence, tile);
  reader.input_first = std::max(0, reader.first_row * reader.stride - reader.kernel / 2);
  reader.input_end =
      std::min(reader.input_end, (reader.first_row + reader.rows - 1) * reader.stride + reader.kernel / 2 + 1);
  job.first_row = reader.input_first;
  job.rows = reader.input_end - reader.input_first;
  job.output.floats = {step.exec.scratch<float>(worker, job.rows * reader.bands * kTile), reader.bands * kTile};
  job.output_band_stride = reader.input_band_stride = kTile;
  step.exec.kernels.convolve_depthwise(job);
  reader.input = job.output.floats;
}

void run_depthwise(const graph::Convolution& convolution, const Step& step) {
  // With many bands, this keeps the rows of an inlined convolution within the L2 cache.
  const int rows_per_task = convolution.bands > 1 ? 8 : 64;
  const int tiles = ceil_div(convolution.weight->rows, kTile);
  const auto sequences = step.output.layout->sequences();
  for (int index = 0; index < std::ssize(sequences); ++index) {
    const BatchLayout::Run& sequence = sequences[index];
    step.exec.pool.for_each(ceil_div(sequence.rows, rows_per_task) * tiles, [&](int task, int worker) {
      const int tile = task % tiles;
      kernels::DepthwiseConvolution job = depthwise_job(convolution, step.exec.weights, *step.inputs[0], index, tile);
      job.first_row = task / tiles * rows_per_task;
      job.rows = std::min(rows_per_task, sequence.rows - job.first_row);
      job.output = step.output.from(sequence.first + job.first_row, tile * kTile);
      if (step.inputs[0]->inlined != nullptr) compute_inlined(step, index, tile, worker, job);
      step.exec.kernels.convolve_depthwise(job);
    });
  }
}

}  // namespace

void run(const graph::Convolution& operation, const Step& step) {
  const ConvolutionKind kind = kind_of(operation);
  if (!is_matmul(kind)) return run_depthwise(operation, step);
  const WeightStore& weights = step.exec.weights;
  kernels::Linear job{.input = kind == ConvolutionKind::pointwise ? step.inputs[0]->operand : im2col(operation, step),
                      .rows = step.output.rows,
                      .input_tiles = ceil_div(operation.weight->columns, kTile),
                      .output_tiles = ceil_div(operation.weight->rows, kTile),
                      .bias = weights.floats(operation.bias).data,
                      .activation = kernel_activation(operation.activation),
                      .output = step.output};
  weights.bind_layer(job, operation.weight);
  share_matmul(step.exec, job, operation.output_bands());
}

}  // namespace hearth::cpu
