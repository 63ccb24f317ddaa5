#pragma once

#include <map>
#include <mutex>
#include <openvino/runtime/core.hpp>

#include "backends/openvino/lowering.h"
#include "base/derived_cache.h"

namespace hearth::openvino {

/// Compiles a module's graphs for one device as they come to be needed, and keeps them in memory and on disk.
class Compiler {
 public:
  /// `device` is OpenVINO's name for it.
  Compiler(ov::Core& core, std::string device, graph::Module module, ModelOptions options);

  const graph::Module& module() const { return module_; }
  const std::vector<SlotGroup>& slot_groups() const { return target_.slot_groups; }
  const std::string& device_name() const { return options_.device; }
  bool has_static_shapes() const { return options_.static_shapes || device_.starts_with("NPU"); }

  ov::InferRequest create_request(int graph, const Variant& variant);
  /// For a context: memory that the device reads and writes in place.
  ov::Tensor allocate(const ov::Shape& shape) const;
  ov::Tensor allocate_zeros(const ov::Shape& shape) const;

 private:
  struct Compiled {
    std::once_flag once;
    /// An imported model may read its weights from here.
    Mapping file;
    ov::CompiledModel model;
  };

  void compile(int graph, const Variant& variant, Compiled& compiled);
  Derived cache_entry(int graph, const Variant& variant) const;

  ov::Core& core_;
  std::string device_;
  graph::Module module_;
  ModelOptions options_;
  int threads_;
  Target target_;
  ov::AnyMap properties_;
  PositionTables position_tables_;

  std::mutex mutex_;
  std::map<std::pair<int, Variant>, Compiled> compiled_;
};

}  // namespace hearth::openvino
