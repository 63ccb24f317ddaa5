#include "graph/graph.h"

#include <array>
#include <stdexcept>

#include "base/fail.h"

namespace hearth::graph {
namespace {

/// Checks one node's inputs, and works out the shape of its value.
class ShapeRule {
 public:
  ShapeRule(const Graph& graph, const Node& node) : graph_(graph), node_(node) {}

  Shape operator()(const Input& input) const {
    takes(0);
    const bool is_index = input.element == Element::index;
    require(input.element != Element::state && input.stride > 0 && (is_index ? input.width == 1 : input.width > 0),
            "an input is rows of reals, or one column of indices");
    require(input.if_unbound != Input::Default::positions || (is_index && !input.is_list),
            "only indices within sequences can default to positions");
    const auto has_this_name = [&](const Node& other) {
      return other.is<Input>() && other.as<Input>().name == input.name;
    };
    require(std::ranges::none_of(graph_.nodes(), has_this_name), "the graph already has an input of this name");
    return {input.width, input.is_list ? 1 : input.stride, input.is_list ? graph_.size() : kNone, input.element};
  }
  Shape operator()(const State& state) const {
    takes(0);
    const bool is_cache = state.kind != State::Kind::recurrent;
    require(state.width > 0 && (!is_cache || (state.capacity > 0 && divides(state.head_size, state.width))),
            "a KV cache has a capacity and whole heads");
    return {.width = state.width, .element = Element::state};
  }
  Shape operator()(const Embed& embed) const {
    takes(1);
    return reals_like(indices(0), embed.table->columns);
  }
  Shape operator()(const AddPositions& add) const {
    takes(2);
    require(indices(1).has_rows_of(reals(0)), "each row needs a position");
    return fitting(*add.table);
  }
  Shape operator()(const RopeAngles& angles) const {
    takes(1);
    return reals_like(indices(0), 2 * angles.frequencies->columns);
  }
  Shape operator()(const Rope& rope) const {
    takes(2);
    require(source(1).is<RopeAngles>() && source(1).shape.has_rows_of(reals(0)), "each row needs its RopeAngles");
    require(divides(source(1).shape.width, reals(0).width), "RoPE takes whole heads");
    return rope.gain ? fitting(*rope.gain) : reals(0);
  }
  Shape operator()(const MergeRows& merge) const {
    takes(1);
    require(merge.count > 0, "the count must be positive");
    return {sequences(0).width * (merge.averages ? 1 : merge.count), reals(0).stride * merge.count};
  }
  Shape operator()(const Columns& columns) const {
    takes(1);
    require(columns.first >= 0 && columns.count > 0 && columns.first + columns.count <= reals(0).width,
            "the columns must lie within the input");
    return reals_like(reals(0), columns.count);
  }
  Shape operator()(const GatherRows&) const {
    takes(2);
    require(indices(1).list != kNone, "the rows are a list");
    return reals_like(indices(1), sequences(0).width);
  }
  Shape operator()(const ScatterRows&) const {
    takes(3);
    require(indices(1).list != kNone && reals(2).list == node_.input(2), "the rows and replacements are input lists");
    require(reals(2).width == sequences(0).width, "a replacement is a whole row");
    return reals(0);
  }
  Shape operator()(const Linear& linear) const {
    takes(2);
    require(linear.activation != Activation::sigmoid, "only a gate may use sigmoid");
    const Shape shape = product(linear.weight, linear.bias);
    require(!has(1) || reals(1) == shape, "a residual has the shape of the result");
    return shape;
  }
  Shape operator()(const GatedLinear& gated) const {
    takes(1);
    const Shape shape = product(gated.up.weight, gated.up.bias);
    require(product(gated.gate.weight, gated.gate.bias) == shape, "both halves must have one shape");
    require(gated.up.activation == Activation::none, "only the gate has an activation");
    return shape;
  }
  Shape operator()(const Logits& logits) const {
    takes(1);
    return product(logits.weight, logits.bias);
  }
  Shape operator()(const Convolution& convolution) const {
    takes(1);
    const Weight& weight = *convolution.weight;
    require(convolution.kernel % 2 == 1 && convolution.band_kernel % 2 == 1 && convolution.stride > 0,
            "kernels are odd, and the stride is positive");
    require(divides(convolution.groups, weight.rows) && divides(convolution.taps(), weight.columns) &&
                sequences(0).width == convolution.bands * convolution.input_channels(),
            std::format("{} does not fit the input's bands and groups", weight.name));
    require(convolution.activation != Activation::sigmoid, "only a gate may use sigmoid");
    require_bias(convolution.bias, weight.rows);
    return {convolution.output_bands() * weight.rows, reals(0).stride * convolution.stride};
  }
  Shape operator()(const Norm& norm) const {
    takes(1);
    require_bias(norm.bias, reals(0).width);
    return fitting(*norm.gain);
  }
  Shape operator()(const Activate& activate) const {
    takes(1);
    require(activate.activation != Activation::sigmoid, "only a gate may use sigmoid");
    return reals(0);
  }
  Shape operator()(const Add&) const { return pair(); }
  Shape operator()(const Magnitude&) const { return pair(); }
  Shape operator()(const Lstm& lstm) const {
    takes(2);
    const int width = lstm.weight->columns;
    require(sequences(0).width == 4 * width && lstm.weight->rows == 4 * width, "an LSTM has four gates");
    require(state(1).kind == State::Kind::recurrent && state(1).width == width, "the state must fit the LSTM");
    require_only_writer(1);
    return reals_like(reals(0), width);
  }
  Shape operator()(const Attention& attention) const {
    enum Port { kQueries, kKeys, kValues, kCache, kKeyBias, kTokenTypes, kPorts };
    require(node_.inputs.size() == kPorts, "attention takes AttentionInputs");
    const Shape queries = sequences(kQueries);
    const bool is_cross = has(kCache) && state(kCache).kind == State::Kind::cross_cache;
    const int key_width = is_cross ? state(kCache).width : reals(kKeys).width;
    require(divides(attention.head_size, key_width) && divides(key_width, queries.width),
            "each KV head has a whole group of query heads");
    require(attention.scale > 0 && attention.mask.window >= 0, "the scale and the window must be positive");
    if (is_cross) {
      require(!has(kKeys) && !has(kValues) && !attention.mask.is_causal, "cross-attention has no keys or mask");
    } else {
      require(reals(kKeys) == reals(kValues) && reals(kKeys).has_rows_of(queries), "each query has a key and a value");
    }
    if (has(kCache)) {
      require(state(kCache).head_size == attention.head_size && state(kCache).width == key_width,
              "the cache must fit the keys");
      require(!has(kKeyBias) && !attention.relative.keys, "a key bias or relative positions cannot go with a cache");
      require(is_cross || queries.stride == 1, "a KV cache has a position for every row of a sequence");
      if (!is_cross) require_only_writer(kCache);
    }
    require_key_bias(kKeyBias, queries);
    require(!has(kTokenTypes) || (indices(kTokenTypes).has_rows_of(queries) && queries.stride == 1),
            "every row of a sequence has a token type");
    if (const auto& [keys, query_bias] = attention.relative; keys) {
      require(keys->rows == queries.width && keys->columns % 2 == 1, "the position keys must fit the queries");
      require_bias(query_bias, queries.width);
    }
    return queries;
  }
  Shape operator()(const StoreCrossCache&) const {
    takes(4);
    require(sequences(0) == reals(1), "keys and values have one shape");
    require(state(2).kind == State::Kind::cross_cache && state(2).width == reals(0).width,
            "the cache must fit the keys");
    require_key_bias(3, reals(0));
    return reals_like(reals(0), 0);
  }
  Shape operator()(const CrossScores& scores) const {
    takes(2);
    const State& cache = state(1);
    require(cache.kind == State::Kind::cross_cache && divides(cache.width, sequences(0).width),
            "the cache must fit the queries");
    require(scores.head >= 0 && scores.head < reals(0).width / cache.head_size, "there is no such head");
    return reals_like(reals(0), cache.capacity);
  }

 private:
  static bool divides(int part, int whole) { return part > 0 && whole % part == 0; }
  static Shape reals_like(const Shape& rows, int width) { return {width, rows.stride, rows.list}; }

  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    std::string widths;
    for (const Value input : node_.inputs)
      widths += input == kNone ? " -" : std::format(" {}", graph_[input].shape.width);
    fail<std::invalid_argument>("graph: {}: {}; the inputs' widths are{}", name_of(node_.operation), rule, widths);
  }
  void takes(std::size_t count) const { require(node_.inputs.size() <= count, "there are too many inputs"); }
  bool has(std::size_t port) const { return node_.input(port) != kNone; }

  const Node& source(std::size_t port) const {
    require(has(port), "an input is missing");
    return graph_[node_.inputs[port]];
  }
  Shape reals(std::size_t port) const {
    const Node& node = source(port);
    require(node.shape.element == Element::real && !node.is<RopeAngles, StoreCrossCache, CrossScores>(),
            "an input must be rows of reals");
    return node.shape;
  }
  Shape sequences(std::size_t port) const {
    require(reals(port).list == kNone, "an input must be whole sequences");
    return reals(port);
  }
  Shape indices(std::size_t port) const {
    require(source(port).shape.element == Element::index, "an input must be indices");
    return source(port).shape;
  }
  const State& state(std::size_t port) const {
    require(source(port).is<State>(), "an input must be a state");
    return source(port).as<State>();
  }

  Shape pair() const {
    takes(2);
    require(reals(0) == reals(1), "the inputs must have one shape");
    return reals(0);
  }
  /// The first input's shape, which must be as wide as the weight.
  Shape fitting(const Weight& weight) const {
    if (reals(0).width != weight.columns) require(false, std::format("{} has {} columns", weight.name, weight.columns));
    return reals(0);
  }
  Shape product(const WeightRef& weight, const WeightRef& bias) const {
    require_bias(bias, weight->rows);
    return reals_like(fitting(*weight), weight->rows);
  }
  void require_bias(const WeightRef& bias, int width) const {
    require(!bias || bias->columns == width, "a bias is as wide as what it is added to");
  }
  void require_key_bias(std::size_t port, const Shape& keys) const {
    require(!has(port) || reals(port) == reals_like(keys, 1), "a key bias has one column, and a row for each key");
  }
  /// Two nodes that updated one state would overwrite each other's.
  void require_only_writer(std::size_t port) const {
    const auto is_same_state = [&](Value input) {
      return input != kNone && graph_[input].is<State>() && graph_[input].as<State>().name == state(port).name;
    };
    const auto uses_it = [&](const Node& other) {
      return other.is<Lstm, Attention>() && std::ranges::any_of(other.inputs, is_same_state);
    };
    require(std::ranges::none_of(graph_.nodes(), uses_it), "another node already updates this state");
  }

  const Graph& graph_;
  const Node& node_;
};

}  // namespace

std::string_view name_of(const Operation& operation) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"Input",      "State",       "Embed",  "AddPositions", "RopeAngles",      "Rope",        "MergeRows", "Columns",
       "GatherRows", "ScatterRows", "Linear", "GatedLinear",  "Logits",          "Convolution", "Norm",      "Activate",
       "Add",        "Magnitude",   "Lstm",   "Attention",    "StoreCrossCache", "CrossScores"});
  static_assert(kNames.size() == std::variant_size_v<Operation>);
  return kNames[operation.index()];
}

Value Graph::add(Operation operation, std::vector<Value> inputs) {
  Node node{std::move(operation), std::move(inputs)};
  node.shape = std::visit(ShapeRule(*this, node), node.operation);
  nodes_.push_back(std::move(node));
  return size() - 1;
}

void Graph::add_output(Value value) {
  const Node& node = nodes_.at(value);
  if (node.shape.element != Element::real || node.is<RopeAngles, StoreCrossCache>())
    fail<std::invalid_argument>("graph: the value of {} cannot be an output", name_of(node.operation));
  outputs_.push_back(value);
}

}  // namespace hearth::graph
