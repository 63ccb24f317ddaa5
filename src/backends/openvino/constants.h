#pragma once

#include <openvino/core/node.hpp>

#include "base/thread_pool.h"
#include "graph/graph.h"
#include "hearth/model_options.h"

namespace hearth::openvino {

/// A weight as f32 values of [rows, columns], stored at that precision in the form that the plugins keep compressed.
ov::Output<ov::Node> constant_of(const graph::Weight& weight, Precision precision, ThreadPool& pool);

}  // namespace hearth::openvino
