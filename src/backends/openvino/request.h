#pragma once

#include <map>
#include <optional>

#include "backends/feed/feed.h"
#include "backends/openvino/context.h"

namespace hearth::openvino {

/// An inference request for one compiled model. It knows what goes to which of the model's ports.
class Request {
 public:
  /// `index` is that of the graph in its module.
  Request(Compiler& compiler, int index, const Variant& variant);

  /// Runs consecutive pieces in one inference, and gives the feed their outputs. Each has a context of its own, and
  /// there are at most as many as the variant has contexts.
  void infer(feed::Feed& feed, std::span<const feed::Piece> pieces);

 private:
  using Port = ov::Output<const ov::Node>;
  using ArrayPorts = std::vector<std::pair<feed::Array, Port>>;

  struct CrossPort {
    Port port;
    const graph::State* cache;
    std::size_t part;
  };
  struct ContextPorts {
    /// Only in a model for several contexts.
    std::optional<Port> rows;
    ArrayPorts masks;
    std::vector<CrossPort> cross;
    /// By SlotGroup.
    std::map<std::size_t, Port> pasts;
    bool is_unused = false;
  };

  void bind_context(ContextPorts& ports, const feed::Feed& feed, const feed::Piece& piece, int first_row);
  void bind_unused(ContextPorts& ports);
  void fill(const Port& port, feed::Values values);
  graph::Extents extents_of(const feed::Feed& feed, const feed::Piece& piece) const;

  const Compiler& compiler_;
  Variant variant_;
  std::size_t outputs_;
  ov::InferRequest request_;
  ArrayPorts arrays_;
  std::optional<Port> all_rows_;
  std::vector<std::pair<const graph::State*, Port>> recurrent_;
  std::vector<ContextPorts> contexts_;
};

}  // namespace hearth::openvino
