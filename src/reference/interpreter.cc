#include "reference/interpreter.h"

#include <cmath>
#include <map>

#include "reference/operations.h"

namespace hearth::reference {
namespace {

struct PlainContext final : graph::Context {
  void copy_recurrent_states(const graph::Context& other) override {
    recurrent = static_cast<const PlainContext&>(other).recurrent;
  }
  /// A position's key and value, by slot or by page * kPageSize + place in the page.
  using Cache = std::map<int, std::pair<std::vector<float>, std::vector<float>>>;

  void copy_page(int from, int to) override {
    for (auto& [name, cache] : paged_caches) {
      for (int at = 0; at < graph::kPageSize; ++at)
        cache[to * graph::kPageSize + at] = cache[from * graph::kPageSize + at];
    }
  }

  std::map<std::string, Matrix> recurrent;
  std::map<std::string, PlainKeys> cross_caches;
  std::map<std::string, Cache> slot_caches;
  std::map<std::string, Cache> paged_caches;
};

/// Holds indices as floats, in one column.
class PlainRunner final : public graph::Runner {
 public:
  explicit PlainRunner(const graph::Graph& graph) : graph_(graph) {}

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    batch_ = &batch;
    values_.clear();
    if (graph_.find<graph::StoreCrossCache>() != nullptr) {
      for (const graph::Sequence& sequence : batch.sequences) context_of(sequence).cross_caches.clear();
    }
    for (const graph::Node& node : graph_.nodes()) {
      node_ = &node;
      values_.push_back(std::visit(*this, node.operation));
    }
    outputs_.clear();
    for (const graph::Value output : graph_.outputs())
      outputs_.push_back({values_[output].values.data(), values_[output].columns, values_[output].columns});
    return outputs_;
  }

  Matrix operator()(const graph::Input& input) const {
    std::vector<float> bound;
    for (const auto& [name, values] : batch_->inputs) {
      if (name != input.name) continue;
      if (const auto* reals = std::get_if<std::span<const float>>(&values)) {
        bound.assign(reals->begin(), reals->end());
      } else {
        std::ranges::copy(std::get<std::span<const int>>(values), std::back_inserter(bound));
      }
    }
    if (input.is_list || !bound.empty()) return {static_cast<int>(bound.size()) / input.width, input.width, bound};
    return for_each_sequence([&](const graph::Sequence& sequence) {
      return tabulate(rows_in(sequence, input.stride), input.width, [&](int row, int) {
        return input.if_unbound == graph::Input::Default::positions ? first_position(sequence) / input.stride + row : 0;
      });
    });
  }

  Matrix operator()(const graph::State&) const { return {}; }

  Matrix operator()(const graph::Embed& embed) const {
    const Matrix table = matrix_of(embed.table);
    return like(0, [&](int row, int column) { return table[index(0, row)][column] * embed.scale; });
  }

  Matrix operator()(const graph::AddPositions& add) const {
    const Matrix table = matrix_of(add.table);
    return like(0, [&](int row, int column) { return in(0)[row][column] + table[index(1, row)][column]; });
  }

  Matrix operator()(const graph::RopeAngles& angles) const {
    const Matrix frequencies = matrix_of(angles.frequencies);
    return like(0, [&](int row, int column) {
      const double angle = static_cast<double>(index(0, row)) * frequencies[0][column % frequencies.columns];
      return column < frequencies.columns ? std::cos(angle) : std::sin(angle);
    });
  }

  Matrix operator()(const graph::Rope& rope) const { return plain_rope(in(0), in(1), rope); }

  Matrix operator()(const graph::MergeRows& merge) const {
    const int rows = in(0).rows / merge.count;
    if (!merge.averages) return {rows, width(), in(0).values};
    return tabulate(rows, width(), [&](int row, int column) {
      double sum = 0;
      for (int at = 0; at < merge.count; ++at) sum += in(0)[row * merge.count + at][column];
      return sum / merge.count;
    });
  }

  Matrix operator()(const graph::Columns& columns) const {
    return like(0, [&](int row, int column) { return in(0)[row][columns.first + column]; });
  }

  Matrix operator()(const graph::GatherRows&) const {
    return like(1, [&](int row, int column) { return in(0)[index(1, row)][column]; });
  }

  Matrix operator()(const graph::ScatterRows&) const {
    Matrix result = in(0);
    for (int at = 0; at < in(1).rows; ++at) std::copy_n(in(2)[at], width(), result[index(1, at)]);
    return result;
  }

  Matrix operator()(const graph::Linear& linear) const {
    const Matrix y = plain_linear(in(0), linear);
    return like(0, [&](int row, int column) { return y[row][column] + (has(1) ? in(1)[row][column] : 0); });
  }

  Matrix operator()(const graph::GatedLinear& gated) const {
    const Matrix gate = plain_linear(in(0), gated.gate);
    const Matrix up = plain_linear(in(0), gated.up);
    return like(0, [&](int row, int column) { return gate[row][column] * up[row][column]; });
  }

  Matrix operator()(const graph::Logits& logits) const { return plain_linear(in(0), {logits.weight, logits.bias}); }

  Matrix operator()(const graph::Convolution& convolution) const {
    return for_each_sequence(
        [&](const graph::Sequence& sequence) { return plain_convolution(share(0, sequence), convolution); });
  }

  Matrix operator()(const graph::Norm& norm) const { return plain_norm(in(0), norm, width()); }

  Matrix operator()(const graph::Activate& activate) const {
    return like(0, [&](int row, int column) { return plain_activation(activate.activation, in(0)[row][column]); });
  }

  Matrix operator()(const graph::Add&) const {
    return like(0, [&](int row, int column) { return in(0)[row][column] + in(1)[row][column]; });
  }

  Matrix operator()(const graph::Magnitude&) const {
    return like(0, [&](int row, int column) { return std::hypot(in(0)[row][column], in(1)[row][column]); });
  }

  Matrix operator()(const graph::Lstm& lstm) const {
    return for_each_sequence([&](const graph::Sequence& sequence) {
      Matrix& kept = context_of(sequence).recurrent.try_emplace(state(1).name, Matrix{2, width()}).first->second;
      return plain_lstm(share(0, sequence), lstm, kept);
    });
  }

  Matrix operator()(const graph::Attention& attention) const {
    enum Port { kQueries, kKeys, kValues, kCache, kKeyBias, kTokenTypes };
    return for_each_sequence([&](const graph::Sequence& sequence) {
      PlainKeys source{share(kKeys, sequence), share(kValues, sequence), share(kKeyBias, sequence)};
      if (has(kCache)) {
        source = has(kKeys) ? with_past(state(kCache), sequence, source)
                            : context_of(sequence).cross_caches.at(state(kCache).name);
      }
      return plain_attend(attention, share(kQueries, sequence), source, share(kTokenTypes, sequence),
                          has(kCache) ? first_position(sequence) : 0);
    });
  }

  Matrix operator()(const graph::StoreCrossCache&) const {
    for (const graph::Sequence& sequence : batch_->sequences)
      context_of(sequence).cross_caches[state(2).name] = {share(0, sequence), share(1, sequence), share(3, sequence)};
    return {};
  }

  /// The undefined columns are NaN.
  Matrix operator()(const graph::CrossScores& scores) const {
    return for_each_sequence([&](const graph::Sequence& sequence) {
      const Matrix queries = share(0, sequence);
      const Matrix& keys = context_of(sequence).cross_caches.at(state(1).name).keys;
      const int size = state(1).head_size;
      const int key_head = scores.head / (queries.columns / keys.columns);
      return tabulate(queries.rows, width(), [&](int row, int key) -> double {
        if (key >= keys.rows) return NAN;
        return scores.scale * dot(queries[row] + scores.head * size, keys[key] + key_head * size, size);
      });
    });
  }

 private:
  static PlainContext& context_of(const graph::Sequence& sequence) {
    return static_cast<PlainContext&>(*sequence.context);
  }
  static int rows_in(const graph::Sequence& sequence, int stride) { return (sequence.rows - 1) / stride + 1; }
  static int first_position(const graph::Sequence& sequence) {
    return sequence.slots.empty() ? sequence.past : static_cast<int>(sequence.slots.size()) - sequence.rows;
  }

  /// Stores the new keys and values, and gives those of all positions so far.
  static PlainKeys with_past(const graph::State& state, const graph::Sequence& sequence, const PlainKeys& fresh) {
    const bool is_paged = state.kind == graph::State::Kind::paged_cache;
    PlainContext& context = context_of(sequence);
    PlainContext::Cache& cache = (is_paged ? context.paged_caches : context.slot_caches)[state.name];
    const auto place = [&](int position) {
      return is_paged ? sequence.pages[position / graph::kPageSize] * graph::kPageSize + position % graph::kPageSize
                      : sequence.slots[position];
    };
    const int first = first_position(sequence);
    for (int row = 0; row < sequence.rows; ++row) {
      cache[place(first + row)] = {{fresh.keys[row], fresh.keys[row] + state.width},
                                   {fresh.values[row], fresh.values[row] + state.width}};
    }
    PlainKeys all{{first + sequence.rows, state.width}, {first + sequence.rows, state.width}};
    for (int position = 0; position < all.keys.rows; ++position) {
      std::ranges::copy(cache.at(place(position)).first, all.keys[position]);
      std::ranges::copy(cache.at(place(position)).second, all.values[position]);
    }
    return all;
  }

  int width() const { return node_->shape.width; }
  bool has(int port) const { return node_->input(port) != graph::kNone; }
  const Matrix& in(int port) const { return values_[node_->inputs[port]]; }
  int index(int port, int row) const { return static_cast<int>(in(port)[row][0]); }
  const graph::State& state(int port) const { return graph_[node_->inputs[port]].as<graph::State>(); }

  /// The node's value, with as many rows as that input.
  template <typename Element>
  Matrix like(int port, const Element& element) const {
    return tabulate(in(port).rows, width(), element);
  }

  /// One sequence's rows of an input. Empty if the node lacks that input.
  Matrix share(int port, const graph::Sequence& sequence) const {
    if (!has(port)) return {};
    const int stride = graph_[node_->inputs[port]].shape.stride;
    int first = 0;
    for (const graph::Sequence* earlier = batch_->sequences.data(); earlier != &sequence; ++earlier)
      first += rows_in(*earlier, stride);
    return tabulate(rows_in(sequence, stride), in(port).columns,
                    [&](int row, int column) { return in(port)[first + row][column]; });
  }

  template <typename Compute>
  Matrix for_each_sequence(const Compute& compute) const {
    Matrix all{0, width()};
    for (const graph::Sequence& sequence : batch_->sequences) {
      const Matrix rows = compute(sequence);
      all.rows += rows.rows;
      all.values.insert(all.values.end(), rows.values.begin(), rows.values.end());
    }
    return all;
  }

  const graph::Graph& graph_;
  const graph::Batch* batch_ = nullptr;
  const graph::Node* node_ = nullptr;
  std::vector<Matrix> values_;
  std::vector<graph::Output> outputs_;
};

class Interpreter final : public graph::Program {
 public:
  explicit Interpreter(graph::Module module) : module_(std::move(module)) {}

  std::unique_ptr<graph::Runner> create_runner(int graph) const override {
    return std::make_unique<PlainRunner>(module_.graphs.at(graph));
  }
  std::unique_ptr<graph::Context> create_context() const override { return std::make_unique<PlainContext>(); }

 private:
  graph::Module module_;
};

}  // namespace

std::unique_ptr<graph::Program> interpreter_of(graph::Module module) {
  return std::make_unique<Interpreter>(std::move(module));
}

}  // namespace hearth::reference
