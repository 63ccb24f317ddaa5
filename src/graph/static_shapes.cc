#include "graph/static_shapes.h"

#include <algorithm>

#include "base/fail.h"

namespace hearth::graph {
namespace {

/// Those of `sizes` that are below `most`, and then `most`.
std::vector<int> buckets(std::vector<int> sizes, int most) {
  std::erase_if(sizes, [most](int size) { return size >= most; });
  sizes.push_back(most);
  return sizes;
}

}  // namespace

std::vector<Extents> make_static_shapes(const Graph& graph, const ContextShape& context) {
  if (graph.find<MaskedAttention, PagedAttention, Lstm, MergeRows>() != nullptr)
    fail("only an encoder and a decoder like Whisper's can be given static shapes");
  // With the rows that stand for the padding, these hold 3.5 s and 8.6 s of audio.
  const std::vector<int> lengths = buckets({256, 512}, context.memory_rows);
  std::vector<Extents> shapes;
  if (const Node* remember = graph.find<Remember>()) {
    for (const int length : lengths) shapes.push_back({length * remember->shape.stride, length});
  } else if (graph.find<CausalAttention>() != nullptr && graph.find<CrossAttention, CrossScores>() != nullptr) {
    for (const int length : lengths) {
      for (const int slots : buckets({128, 512}, context.cache_slots)) {
        for (const int rows : {1, 8, 32}) shapes.push_back({rows, length, slots});
      }
    }
  } else {
    fail("a graph with static shapes must write a context's memory, or read it");
  }
  return shapes;
}

}  // namespace hearth::graph
