#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace hearth::graph {

/// Heads are this wide, or where an operation names their size, a multiple of it.
constexpr int kHeadSize = 64;
/// Positions in a page of PagedAttention's cache.
constexpr int kPageSize = 64;

/// A constant matrix, read on demand so that a back end with a packed copy never touches the checkpoint.
struct Weight {
  std::string name;
  int rows = 1;
  int columns = 0;
  std::function<void(int row, std::span<float> values)> read_row;
};
using WeightRef = std::shared_ptr<const Weight>;

// Every value is a matrix with a row for each token or frame, and the batch's sequences lie end to end in it.
// Each operation's comment starts with its inputs.

/// (): the batch's features.
struct Features {};
/// (): the table's row for each of the batch's tokens, times `scale`, unless the batch brings the row itself.
struct Embed {
  WeightRef table;
  float scale = 1;
};
/// (x): adds the table's row for each row's position in its sequence.
struct AddPositions {
  WeightRef table;
};
/// (): the cosines, and then the sines, of each row's position times each of the table's frequencies.
struct Angles {
  WeightRef table;
};
/// (x, angles): in each head, which is as wide as the angles, turns channel c with channel c + half. With a gain, which
/// is as wide as x, each head first gets an RMS norm.
struct Rotate {
  WeightRef gain;
  float epsilon = 0;
};
/// (x): every `stride`th row, joined with the one before and after it (zeros past a sequence's ends). A Linear after
/// it makes a convolution of width 3.
struct Unfold {
  int stride = 1;
};
/// (x): one row for each `count` in a run: their mean, or else all of them side by side.
struct MergeRows {
  int count = 1;
  bool averages = false;
};
/// (x): the node's width of columns, from `first` on.
struct Columns {
  int first = 0;
};
/// (x): the rows that the batch selects.
struct SelectRows {};
/// (x): the same, but for the last rows of each sequence that brings substitutes for them.
struct Substitute {};

enum class Activation { none, gelu, relu, silu, gelu_tanh };

/// (x, residual?): activation(x weight' + bias) + residual. Models leave the last two to fuse_linear_epilogues().
struct Linear {
  WeightRef weight;
  /// May be null.
  WeightRef bias;
  Activation activation = Activation::none;
};
/// (x): activation(x gate') * (x up'). The weight has 64 rows of the gate, then 64 of up, and so on.
struct GatedLinear {
  WeightRef weight;
  Activation activation = Activation::silu;
};
/// (x): x weight', as scores to choose from. Below f32, a back end may compute all but each row's best few coarsely,
/// unless the batch asks for exact logits.
struct Logits {
  WeightRef weight;
};
/// (x)
struct LayerNorm {
  WeightRef gain;
  /// Without one it is an RMS norm, which does not subtract the mean either.
  WeightRef bias;
  float epsilon = 1e-5F;
};
/// (x)
struct Activate {
  Activation activation = Activation::none;
};
/// (x, y)
struct Add {};
/// (real, imaginary)
struct Magnitude {};
/// (gates): an LSTM cell that runs down all rows of the batch, from and to the batch's recurrent state. The input is
/// its own share of the gates, in PyTorch's order: input, forget, cell, output.
struct Lstm {
  /// The hidden state's share.
  WeightRef weight;
};

/// (queries, keys, values): every row sees all rows of its sequence. Scores are scaled for kHeadSize in any case.
struct Attention {
  int head_size = kHeadSize;
};
/// (queries, keys, values): stores the keys and values in the context's cache. A row sees positions up to its own.
struct CausalAttention {
  int layer = 0;
};

/// Several query heads may share one head of keys and values.
struct HeadLayout {
  int layer = 0;
  int size = kHeadSize;
  float scale = 0;
};
/// What a row sees of its own group of tokens, which is a run of 1s in the batch's token_type_ids.
enum class GroupMask {
  /// No more than it would without groups.
  causal,
  bidirectional,
  /// All of it but what lies behind the window.
  bidirectional_in_window,
};
/// (queries, keys, values): plain scaled dot-product attention within each sequence's new rows, with no cache.
struct MaskedAttention {
  HeadLayout heads;
  /// As the model's description names it. See causal_window().
  std::string mask;
  int window = 0;
  GroupMask groups = GroupMask::causal;
};
/// (queries, keys, values): stores the keys and values in the sequence's pages. A row sees positions up to its own.
struct PagedAttention {
  HeadLayout heads;
  /// If above 0, only this many of them.
  int window = 0;
  GroupMask groups = GroupMask::causal;
};
/// How far back the mask lets a row see, or 0 for all the way. A mask that it does not know is an Error.
int causal_window(const MaskedAttention& attention);

/// (keys, values): stores them as the context's memory, for a later graph to attend to. It has no value.
struct Remember {
  int layer = 0;
};
/// (queries): attention to the context's memory. The next three are the same thing in steps.
struct CrossAttention {
  int layer = 0;
};
/// (queries): each head's scaled scores, in equal shares of the width. Columns past the memory's length are undefined,
/// and a back end may shift a head's scores in one row by a constant.
struct CrossScores {
  int layer = 0;
};
/// (scores): over each head's columns, up to the memory's length.
struct CrossSoftmax {};
/// (probabilities)
struct CrossValues {
  int layer = 0;
};

using Operation =
    std::variant<Features, Embed, AddPositions, Angles, Rotate, Unfold, MergeRows, Columns, SelectRows, Substitute,
                 Linear, GatedLinear, Logits, LayerNorm, Activate, Add, Magnitude, Lstm, Attention, CausalAttention,
                 MaskedAttention, PagedAttention, Remember, CrossAttention, CrossScores, CrossSoftmax, CrossValues>;

/// The index of the node that computes it.
using Value = int;

struct Shape {
  int width = 0;
  /// A sequence of n rows gives ceil(n / stride) rows.
  int stride = 1;
  /// The rows are the batch's selected ones instead.
  bool selected = false;

  bool operator==(const Shape&) const = default;
};

struct Node {
  Operation operation;
  std::vector<Value> inputs;
  Shape shape;

  template <typename... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(operation) || ...);
  }
};

/// Nodes in the order in which they run.
class Graph {
 public:
  /// Checks the inputs' shapes. `width` is for operations whose inputs do not settle it.
  Value add(Operation operation, std::vector<Value> inputs = {}, int width = 0);
  void add_output(Value value) { outputs_.push_back(value); }

  std::span<const Node> nodes() const { return nodes_; }
  const Node& operator[](Value value) const { return nodes_.at(value); }
  int size() const { return static_cast<int>(nodes_.size()); }
  std::span<const Value> outputs() const { return outputs_; }
  /// The first node of one of these kinds, or null.
  template <typename... Kinds>
  const Node* find() const {
    const auto found = std::ranges::find_if(nodes_, &Node::is<Kinds...>);
    return found == nodes_.end() ? nullptr : &*found;
  }

 private:
  std::vector<Node> nodes_;
  std::vector<Value> outputs_;
};

}  // namespace hearth::graph
