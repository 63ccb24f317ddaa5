#include "backends/cpu/cpu_backend.h"

#include "backends/cpu/context.h"
#include "backends/cpu/runner.h"
#include "backends/cpu/weight_store.h"
#include "base/machine.h"
#include "kernels/instruction_set.h"

namespace hearth::cpu {
namespace {

class Program final : public graph::Program {
 public:
  Program(graph::Module module, const ModelOptions& options)
      : module_(std::move(module)),
        kernels_(kernels::chosen_instruction_set().kernels(options.precision)),
        paged_(kernels::chosen_instruction_set().paged_kernels(module_.context.float_pages ? Precision::f32
                                                                                           : Precision::int8)),
        pool_(ThreadPool::shared(options.threads > 0 ? options.threads : default_thread_count())),
        weights_(module_, kernels_, *pool_, options) {}

  std::unique_ptr<graph::Runner> create_runner(int graph) const override {
    return cpu::create_runner(module_.graphs.at(graph), {kernels_, paged_, weights_, module_.context, *pool_});
  }
  std::unique_ptr<graph::Context> create_context() const override {
    return std::make_unique<Context>(module_.context, kernels_, paged_);
  }

 private:
  graph::Module module_;
  const kernels::Kernels& kernels_;
  const kernels::PagedKernels& paged_;
  std::shared_ptr<ThreadPool> pool_;
  WeightStore weights_;
};

}  // namespace

std::unique_ptr<graph::Program> load(graph::Module module, const ModelOptions& options) {
  return std::make_unique<Program>(std::move(module), options);
}

std::string instruction_set_name() { return std::string(kernels::chosen_instruction_set().name); }

}  // namespace hearth::cpu
