#include "backends/ggml/program.h"

#include <ggml-alloc.h>

#include <limits>
#include <mutex>

#include "backends/feed/support.h"
#include "backends/ggml/lowering.h"
#include "base/machine.h"
#include "base/text.h"

namespace hearth::ggml {
namespace {

/// ggml does not promise that two threads may use one device.
std::mutex device_turn;

ggml_backend_ptr open(ggml_backend_dev_t device, const ModelOptions& options) {
  ggml_backend_ptr backend(ggml_backend_dev_init(device, nullptr));
  if (!backend) fail("{}: the device does not start", options.device);
  void* set_threads =
      ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(device), "ggml_backend_set_n_threads");
  if (set_threads != nullptr) {
    reinterpret_cast<ggml_backend_set_n_threads_t>(set_threads)(
        backend.get(), options.threads > 0 ? options.threads : default_thread_count());
  }
  return backend;
}

class Runner final : public graph::Runner {
 public:
  Runner(const graph::Graph& graph, const Target& target, const std::string& name)
      : graph_(graph),
        target_(target),
        name_(name),
        feed_(graph),
        allocator_(ggml_gallocr_new(ggml_backend_get_default_buffer_type(target.device))) {}

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    feed_.bind(batch);
    for (const feed::Piece& piece : feed_.cut(std::numeric_limits<int>::max(), /*may_mix_contexts=*/true)) {
      if (batch.checkpoint) batch.checkpoint();
      const std::scoped_lock turn(device_turn);
      feed::on_device(name_, [&] { compute(piece); });
    }
    return feed_.outputs();
  }

 private:
  void compute(const feed::Piece& piece) {
    const Lowered lowered = lower(graph_, feed_, piece, target_);
    for (int index = 0; index < ggml_graph_n_nodes(lowered.graph); ++index) {
      const ggml_tensor* node = ggml_graph_node(lowered.graph, index);
      if (!ggml_backend_supports_op(target_.device, node)) {
        fail("{}: the device cannot compute {} of {} x {} x {}; a lower --precision or a smaller model may fit", name_,
             ggml_op_desc(node), node->ne[0], node->ne[1], node->ne[2]);
      }
    }
    // Left to itself, the allocator keeps its last plan for any graph with as many nodes that fits.
    if (!ggml_gallocr_reserve(allocator_.get(), lowered.graph) ||
        !ggml_gallocr_alloc_graph(allocator_.get(), lowered.graph)) {
      fail("{}: too little free memory", name_);
    }
    for (const auto& [tensor, bytes] : lowered.inputs) ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
    if (const ggml_status status = ggml_backend_graph_compute(target_.device, lowered.graph);
        status != GGML_STATUS_SUCCESS) {
      fail("{}: {}", name_, ggml_status_to_string(status));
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
  const std::string& name_;
  feed::Feed feed_;
  ggml_gallocr_ptr allocator_;
  std::vector<float> downloaded_;
};

class Program final : public graph::Program {
 public:
  Program(ggml_backend_dev_t device, graph::Module module, const ModelOptions& options)
      : module_(std::move(module)),
        name_(options.device),
        backend_(open(device, options)),
        weights_(module_, backend_.get(), options),
        target_{backend_.get(), weights_, options.precision == Precision::f32 ? GGML_TYPE_F32 : GGML_TYPE_F16,
                kind_of(device) == graph::DeviceKind::software && !name_.starts_with("ggml:cpu")} {}

  std::unique_ptr<graph::Runner> create_runner(int graph) const override {
    return std::make_unique<Runner>(module_.graphs.at(graph), target_, name_);
  }
  std::unique_ptr<graph::Context> create_context() const override { return std::make_unique<Context>(); }

 private:
  graph::Module module_;
  std::string name_;
  ggml_backend_ptr backend_;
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
  const std::scoped_lock turn(device_turn);
  return feed::on_device(options.device, [&] { return std::make_unique<Program>(device, std::move(module), options); });
}

}  // namespace hearth::ggml
