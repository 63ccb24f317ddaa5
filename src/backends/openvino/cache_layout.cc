#include "backends/openvino/cache_layout.h"

#include <algorithm>

namespace hearth::openvino {
namespace {

bool attends_to(const graph::Graph& graph, const graph::State& cache) {
  return std::ranges::any_of(graph.nodes(), [&](const graph::Node& node) {
    if (!node.is<graph::Attention>()) return false;
    const graph::Value state = graph::AttentionInputs::of(node.inputs).cache;
    return state != graph::kNone && graph[state].as<graph::State>() == cache;
  });
}

}  // namespace

std::vector<SlotGroup> group_slot_caches(const graph::Module& module) {
  std::vector<SlotGroup> groups;
  for (const graph::State& cache : graph::states_of(module)) {
    if (cache.kind != graph::State::Kind::slot_cache) continue;
    std::vector<bool> is_used_by;
    is_used_by.reserve(module.graphs.size());
    for (const graph::Graph& graph : module.graphs) is_used_by.push_back(attends_to(graph, cache));
    const auto group = std::ranges::find_if(groups, [&](const SlotGroup& each) {
      const graph::State& other = each.caches.front();
      return each.is_used_by == is_used_by && other.width == cache.width && other.head_size == cache.head_size &&
             other.capacity == cache.capacity;
    });
    if (group == groups.end()) {
      groups.push_back({{cache}, is_used_by});
    } else {
      group->caches.push_back(cache);
    }
  }
  return groups;
}

}  // namespace hearth::openvino
