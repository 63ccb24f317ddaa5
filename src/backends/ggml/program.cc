#include "backends/ggml/program.h"

#include <ggml-alloc.h>

#include <limits>
#include <optional>

#include "backends/feed/support.h"
#include "backends/ggml/lowering.h"
#include "backends/ggml/session.h"
#include "base/text.h"

namespace hearth::ggml {
namespace {

class Runner final : public graph::Runner {
 public:
  Runner(const graph::Graph& graph, const Target& target, Session& session)
      : graph_(graph),
        target_(target),
        session_(session),
        feed_(graph),
        allocator_(ggml_gallocr_new(ggml_backend_get_default_buffer_type(target.device))) {}

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    feed_.bind(batch);
    for (const feed::Piece& piece : feed_.cut(std::numeric_limits<int>::max(), /*may_mix_contexts=*/true)) {
      if (batch.checkpoint) batch.checkpoint();
      session_.use([&] { compute(piece); });
    }
    return feed_.outputs();
  }

 private:
  void compute(const feed::Piece& piece) {
    const Lowered lowered = lower(graph_, feed_, piece, target_);
    for (int index = 0; index < ggml_graph_n_nodes(lowered.graph); ++index) {
      const ggml_tensor* node = ggml_graph_node(lowered.graph, index);
      if (!ggml_backend_supports_op(target_.device, node)) {
        fail<graph::DeviceError>(
            "{}: the device cannot compute {} of {} x {} x {}; a lower --precision or a smaller model may fit",
            session_.name(), ggml_op_desc(node), node->ne[0], node->ne[1], node->ne[2]);
      }
    }
    // Left to itself, the allocator keeps its last plan for any graph with as many nodes that fits.
    if (!ggml_gallocr_reserve(allocator_.get(), lowered.graph) ||
        !ggml_gallocr_alloc_graph(allocator_.get(), lowered.graph)) {
      throw OutOfDeviceMemory();
    }
    for (const auto& [tensor, bytes] : lowered.inputs) ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
    if (const ggml_status status = ggml_backend_graph_compute(target_.device, lowered.graph);
        status != GGML_STATUS_SUCCESS) {
      fail<graph::DeviceError>("{}: {}", session_.name(), ggml_status_to_string(status));
    }
    feed_.mark_cross_caches(piece, {piece.rows});
    for (const auto& [tensor, state] : lowered.host_states) download(tensor, *state);
    for (std::size_t output = 0; output < lowered.outputs.size(); ++output) {
      download(lowered.outputs[output], downloaded_);
      feed_.take_output(output, piece, downloaded_.data(), lowered.outputs[output]->ne[0]);
    }
  }

  static void download(const ggml_tensor* tensor, std::vector<float>& values) {
    values.resize(ggml_nelements(tensor));
    ggml_backend_tensor_get(tensor, values.data(), 0, ggml_nbytes(tensor));
  }

  const graph::Graph& graph_;
  Target target_;
  Session& session_;
  feed::Feed feed_;
  DevicePtr<ggml_gallocr, ggml_gallocr_free> allocator_;
  std::vector<float> downloaded_;
};

class Program final : public graph::Program {
 public:
  Program(ggml_backend_dev_t device, graph::Module module, const ModelOptions& options)
      : module_(std::move(module)),
        session_(device, options),
        weights_(uploaded(options)),
        target_{session_.backend(), weights_, options.precision == Precision::f32 ? GGML_TYPE_F32 : GGML_TYPE_F16,
                kind_of(device) == graph::DeviceKind::software && !options.device.starts_with("ggml:cpu")} {}

  std::unique_ptr<graph::Runner> create_runner(int graph) const override {
    return std::make_unique<Runner>(module_.graphs.at(graph), target_, session_);
  }
  std::unique_ptr<graph::Context> create_context() const override { return std::make_unique<Context>(); }

 private:
  Weights uploaded(const ModelOptions& options) {
    std::optional<Weights> weights;
    session_.use([&] { weights.emplace(module_, session_.backend(), options); });
    return std::move(*weights);
  }

  graph::Module module_;
  mutable Session session_;
  Weights weights_;
  Target target_;
};

}  // namespace

graph::DeviceKind kind_of(ggml_backend_dev_t device) {
  const std::string description = lower_case(ggml_backend_dev_description(device));
  // ggml calls any Vulkan device a GPU. Its CPU code, as packaged, uses no vector instructions.
  if (description.find("llvmpipe") != std::string::npos || description.find("swiftshader") != std::string::npos ||
      ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_CPU) {
    return graph::DeviceKind::software;
  }
  const bool is_discrete = ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_GPU;
  return is_discrete ? graph::DeviceKind::discrete_gpu : graph::DeviceKind::integrated_gpu;
}

std::unique_ptr<graph::Program> load(ggml_backend_dev_t device, graph::Module module, const ModelOptions& options) {
  feed::check_supported(module, options.device);
  return std::make_unique<Program>(device, std::move(module), options);
}

}  // namespace hearth::ggml
