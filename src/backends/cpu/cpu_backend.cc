#include "backends/cpu/cpu_backend.h"

#include "backends/cpu/context.h"
#include "backends/cpu/pad_to_tiles.h"
#include "backends/cpu/runner.h"
#include "backends/cpu/weight_store.h"
#include "base/fail.h"
#include "base/machine.h"
#include "kernels/instruction_set.h"

namespace hearth::cpu {
namespace {

graph::Module padded(graph::Module module) {
  for (graph::Graph& graph : module.graphs) graph = pad_to_tiles(graph);
  return module;
}

const kernels::InstructionSet& instruction_set_named(std::string_view name) {
  if (name.empty()) return kernels::chosen_instruction_set();
  for (const kernels::InstructionSet& set : kernels::supported_instruction_sets()) {
    if (set.name == name) return set;
  }
  fail<OptionError>("this processor has no instruction set '{}'", name);
}

class Program final : public graph::Program {
 public:
  Program(graph::Module module, const ModelOptions& options, const kernels::InstructionSet& set)
      : module_(padded(std::move(module))),
        kernels_(set.kernels(options.precision)),
        states_(module_, set, options.precision),
        pool_(ThreadPool::shared(options.threads > 0 ? options.threads : default_thread_count())),
        weights_(module_, kernels_, *pool_, options) {
    if (pool_->running_threads() < options.threads && options.on_warning) {
      options.on_warning(std::format("using {} of the {} threads asked for, since this process has no more CPUs",
                                     pool_->running_threads(), options.threads));
    }
  }

  int threads() const override { return pool_->size(); }

  std::unique_ptr<graph::Runner> create_runner(int graph) const override {
    return cpu::create_runner(module_.graphs.at(graph), states_,
                              {kernels_, weights_, *pool_, weights_.operand_form(graph)});
  }
  std::unique_ptr<graph::Context> create_context() const override { return std::make_unique<Context>(states_); }

 private:
  graph::Module module_;
  const kernels::Kernels& kernels_;
  StateLayout states_;
  std::shared_ptr<ThreadPool> pool_;
  WeightStore weights_;
};

}  // namespace

std::unique_ptr<graph::Program> load(graph::Module module, const ModelOptions& options,
                                     std::string_view instruction_set) {
  return std::make_unique<Program>(std::move(module), options, instruction_set_named(instruction_set));
}

std::string instruction_set_name() { return std::string(kernels::chosen_instruction_set().name); }

std::vector<std::string> instruction_set_names() {
  std::vector<std::string> names;
  for (const kernels::InstructionSet& set : kernels::supported_instruction_sets()) names.emplace_back(set.name);
  return names;
}

}  // namespace hearth::cpu
