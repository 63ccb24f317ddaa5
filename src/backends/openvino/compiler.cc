#include "backends/openvino/compiler.h"

#include <cstring>
#include <openvino/core/version.hpp>
#include <sstream>

#include "base/fail.h"
#include "base/machine.h"
#include "base/precision_name.h"
#include "base/text.h"
#include "graph/describe.h"

namespace hearth::openvino {

Compiler::Compiler(ov::Core& core, std::string device, graph::Module module, ModelOptions options)
    : core_(core),
      device_(std::move(device)),
      module_(std::move(module)),
      options_(std::move(options)),
      threads_(options_.threads > 0 ? options_.threads : default_thread_count()),
      target_{group_slot_caches(module_), options_.precision, ov::element::f16},
      properties_{ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY)} {
  const bool is_exact = options_.precision == Precision::f32;
  if (device_.starts_with("NPU")) return;
  // A CPU would choose bf16, whose 8 bits could move word times.
  if (is_exact || device_ == "CPU") target_.kept_type = ov::element::f32;
  properties_.insert(ov::hint::inference_precision(target_.kept_type));
  if (device_ == "CPU") properties_.insert({ov::inference_num_threads(threads_), ov::hint::enable_cpu_pinning(false)});
}

ov::InferRequest Compiler::create_request(int graph, const Variant& variant) {
  std::unique_lock lock(mutex_);
  Compiled& compiled = compiled_[{graph, variant}];
  lock.unlock();
  std::call_once(compiled.once, [&] { compile(graph, variant, compiled); });
  return compiled.model.create_infer_request();
}

ov::Tensor Compiler::allocate(const ov::Shape& shape) const {
  if (device_ == "CPU") return {target_.kept_type, shape};
  ov::RemoteContext context = core_.get_default_context(device_);
  // An NPU shares the host's memory, if the driver has allocated it.
  if (device_.starts_with("NPU")) return context.create_host_tensor(target_.kept_type, shape);
  return context.create_tensor(target_.kept_type, shape);
}

ov::Tensor Compiler::allocate_zeros(const ov::Shape& shape) const {
  ov::Tensor tensor = allocate(shape);
  ov::Tensor zeros(tensor.get_element_type(), shape);
  std::memset(zeros.data(), 0, zeros.get_byte_size());
  zeros.copy_to(tensor);
  return tensor;
}

void Compiler::compile(int graph, const Variant& variant, Compiled& compiled) {
  ThreadPool pool(threads_);
  const Derived entry = cache_entry(graph, variant);
  if (std::optional<Mapping> file = read_derived(entry, pool, options_.on_warning)) {
    compiled.file = std::move(*file);
    const ov::Tensor blob(ov::element::u8, {compiled.file.size() - kDerivedTrailer}, compiled.file.data());
    try {
      compiled.model = core_.import_model(blob, device_, properties_);
      return;
    } catch (const ov::Exception& error) {
      // As after an update of the driver.
      if (options_.on_warning) options_.on_warning(std::format("compiling {} again: {}", entry.name, error.what()));
    }
  }
  const auto model = lower(module_.graphs.at(graph), variant, target_, position_tables_, pool);
  compiled.model = core_.compile_model(model, device_, properties_);
  if (entry.sources.empty()) return;
  std::ostringstream blob;
  compiled.model.export_model(blob);
  write_derived(entry, std::as_bytes(std::span(blob.view())), pool, options_.on_warning);
}

Derived Compiler::cache_entry(int graph, const Variant& variant) const {
  const std::string hardware = core_.get_property(device_, ov::device::full_name);
  // The slot caches' layout depends on the module's other graphs.
  std::string caches;
  for (const SlotGroup& group : target_.slot_groups) {
    for (const graph::State& cache : group.caches) caches += cache.name + ' ';
    caches += '\n';
  }
  const graph::Extents& extents = variant.extents;
  const std::string batched = variant.contexts > 1 ? std::format("-for-{}", variant.contexts) : "";
  return {.name = std::format("the model for {}", options_.device),
          .extension = std::format("openvino-{}-{}-{}-{}x{}x{}{}", replaced(lower_case(device_), ".", "-"),
                                   precision_name(options_.precision), graph, extents.rows, extents.cross_rows,
                                   extents.cache_slots, batched),
          // f32 is for reference, and would only be a second copy of the checkpoint.
          .sources = options_.precision == Precision::f32 ? std::vector<std::filesystem::path>() : module_.sources,
          .layout = std::format("{} {} {}\n{}{}", kLoweringVersion, ov::get_openvino_version().buildNumber, hardware,
                                caches, graph::describe(module_.graphs.at(graph)))};
}

}  // namespace hearth::openvino
