#pragma once

#include <map>
#include <mutex>
#include <openvino/core/node.hpp>

#include "base/thread_pool.h"
#include "graph/graph.h"
#include "hearth/model_options.h"

namespace hearth::openvino {

/// A weight as f32 values of [rows, columns], stored at that precision in the form that the plugins keep compressed.
ov::Output<ov::Node> constant_of(const graph::Weight& weight, Precision precision, ThreadPool& pool);

/// The keys of relative positions, with a row for each distance. They are costly to read, so the models of all static
/// shapes share them.
class PositionTables {
 public:
  const graph::Weight& of(const graph::WeightRef& keys, ThreadPool& pool);

 private:
  std::mutex mutex_;
  std::map<const graph::Weight*, graph::WeightRef> tables_;
};

}  // namespace hearth::openvino
