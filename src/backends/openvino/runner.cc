#include "backends/openvino/runner.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "backends/feed/support.h"
#include "backends/openvino/request.h"

namespace hearth::openvino {
namespace {

/// As many windows as one recording has in flight. Each size of batch would cost a compiled copy of the weights, so
/// there is only this one, and a smaller batch leaves some of its contexts unused.
constexpr int kBatchedContexts = 4;

/// Cuts a batch into inferences.
class Runner final : public graph::Runner {
 public:
  Runner(Compiler& compiler, int index)
      : compiler_(compiler), index_(index), feed_(compiler.module().graphs.at(index)) {
    const graph::Graph& graph = compiler.module().graphs[index];
    // Static shapes would need a model for each combination of the contexts' sizes.
    if (compiler.has_static_shapes()) {
      shapes_.emplace(graph);
    } else if (can_batch_contexts(graph)) {
      max_contexts_ = kBatchedContexts;
    }
  }

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    feed_.bind(batch);
    const int max_rows = shapes_ ? shapes_->max_rows() : std::numeric_limits<int>::max();
    const std::vector<feed::Piece> pieces = feed_.cut(max_rows, /*may_mix_contexts=*/false);
    for (std::span rest(pieces); !rest.empty();) {
      if (batch.checkpoint) batch.checkpoint();
      const std::span together = next_inference(rest);
      feed::on_device(compiler_.device_name(), [&] { request_for(together).infer(feed_, together); });
      rest = rest.subspan(together.size());
    }
    return feed_.outputs();
  }

 private:
  /// A context that comes a second time must wait for the next inference, since it may read what this one stores.
  std::span<const feed::Piece> next_inference(std::span<const feed::Piece> pieces) const {
    std::size_t count = 1;
    while (count < std::min(pieces.size(), max_contexts_) &&
           std::ranges::count(pieces.first(count), pieces[count].context, &feed::Piece::context) == 0) {
      ++count;
    }
    return pieces.first(count);
  }

  Request& request_for(std::span<const feed::Piece> pieces) {
    const Variant variant{shapes_ ? shapes_->padded(feed_.extents_of(pieces[0])) : graph::Extents(),
                          pieces.size() > 1 ? kBatchedContexts : 1};
    return requests_.try_emplace(variant, compiler_, index_, variant).first->second;
  }

  Compiler& compiler_;
  int index_;
  feed::Feed feed_;
  /// Absent where shapes are dynamic.
  std::optional<graph::StaticShapes> shapes_;
  std::size_t max_contexts_ = 1;
  std::map<Variant, Request> requests_;
};

}  // namespace

std::unique_ptr<graph::Runner> create_runner(Compiler& compiler, int graph) {
  return std::make_unique<Runner>(compiler, graph);
}

}  // namespace hearth::openvino
