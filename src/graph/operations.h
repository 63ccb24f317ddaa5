#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/weight.h"

// Every value is a matrix with a row for each token or frame, and the sequences of a batch lie end to end in it.
// Each operation's comment starts with its inputs. An input marked "?" may be kNone or, at the end, left out. A bias
// may be null.

namespace hearth::graph {

/// The index of the node that computes a value.
using Value = int;
constexpr Value kNone = -1;

/// Positions in one page of a paged KV cache.
constexpr int kPageSize = 64;

enum class Element { real, index, state };

/// (): a value that each run binds by name.
struct Input {
  /// What the input holds in a run that does not bind it.
  enum class Default {
    /// Such a run is an error.
    required,
    /// A list is then empty.
    zeros,
    /// Each row's position in its sequence.
    positions,
  };

  std::string name;
  /// Indices have one column.
  Element element = Element::real;
  int width = 1;
  /// The input has a row for every `stride` rows of each sequence.
  int stride = 1;
  /// A list belongs to no sequence, and has as many rows as are bound.
  bool is_list = false;
  Default if_unbound = Default::required;
};

/// (): what a Context keeps from one run to the next. Nodes of one name, in any graph of a module, are the same state.
struct State {
  enum class Kind {
    /// An Lstm's hidden and cell state, which start as zeros.
    recurrent,
    /// Cross-attention's KV cache: the keys and values of one input, which StoreCrossCache writes.
    cross_cache,
    /// A KV cache in which Sequence::slots gives each position its place.
    slot_cache,
    /// A KV cache in which Sequence::pages gives each kPageSize positions their place.
    paged_cache,
  };

  std::string name;
  Kind kind = Kind::recurrent;
  /// Of the hidden state, or of all KV heads together.
  int width = 0;
  int head_size = 0;
  /// Rows, slots or pages.
  int capacity = 0;
  /// Keeps a paged cache in f32, whatever the precision of the rest.
  bool is_exact = false;

  bool operator==(const State&) const = default;
};

/// (tokens): the table's row for each index, times `scale`.
struct Embed {
  WeightRef table;
  float scale = 1;
};
/// (x, positions): adds the table's row for each position.
struct AddPositions {
  WeightRef table;
};
/// (positions): the cosines, and then the sines, of each position times each frequency. Only Rope reads them.
struct RopeAngles {
  WeightRef frequencies;
};
/// (x, angles): RoPE. Each head is as wide as the angles, and its channel c turns with channel c + half. With a gain,
/// which is as wide as x, each head first gets an RMS norm.
struct Rope {
  WeightRef gain;
  float epsilon = 0;
};

/// (x): one row for each `count` rows: their mean, or else all of them side by side. Each sequence must have a
/// multiple of `count` rows.
struct MergeRows {
  int count = 1;
  bool averages = false;
};
/// (x): `count` columns, from `first` on.
struct Columns {
  int first = 0;
  int count = 0;
};
/// (x, rows): the rows of x that a list of indices names, counted over the whole batch.
struct GatherRows {};
/// (x, rows, replacements): x, with each row that a list of distinct indices names replaced by that of a second list.
/// Both lists are Inputs.
struct ScatterRows {};

/// Only a GatedLinear may use sigmoid. All the others keep 0 at 0.
enum class Activation { none, gelu, relu, silu, gelu_tanh, sigmoid };

/// (x, residual?): activation(x weight' + bias) + residual. Models leave the last two to fuse_epilogues().
struct Linear {
  WeightRef weight;
  WeightRef bias;
  Activation activation = Activation::none;
};
/// (x): gate(x) * up(x), as in GLU, SwiGLU and GeGLU. Only the gate has an activation.
struct GatedLinear {
  Linear gate;
  Linear up;
};
/// (x): x weight' + bias, as scores to choose from. Below f32, a back end may compute all but each row's best few with
/// fewer bits, unless the batch asks for exact logits.
struct Logits {
  WeightRef weight;
  WeightRef bias;
};
/// (x): activation(convolution + bias) over the rows of each sequence. Kernels are odd, and half a kernel of zeros
/// lies beyond each end.
///
/// With one band this is Conv1d. With more it is Conv2d: a row is then [band][channel], and the stride thins out the
/// bands as it does the rows.
struct Convolution {
  /// A row for each output channel: [row tap][band tap][input channel of its group].
  WeightRef weight;
  WeightRef bias;
  int kernel = 1;
  int stride = 1;
  int groups = 1;
  int bands = 1;
  int band_kernel = 1;
  Activation activation = Activation::none;

  int taps() const { return kernel * band_kernel; }
  int input_channels() const { return weight->columns / taps() * groups; }
  int output_bands() const { return (bands + stride - 1) / stride; }
};

/// (x): LayerNorm or RMSNorm of each row.
struct Norm {
  enum class Kind { layer, rms };

  Kind kind = Kind::layer;
  WeightRef gain;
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
/// (gates, state): an LSTM that runs down each sequence's rows, from and to the state in the sequence's context.
/// Sequences with one context follow each other. `gates` is the input's share of the gates, with both biases, in
/// PyTorch's order: input, forget, cell, output.
struct Lstm {
  /// The hidden state's share of the gates.
  WeightRef weight;
};

/// Which positions of its sequence a row attends to.
struct Mask {
  /// What a row sees of its own group of tokens: a run of 1s in the token types, such as an image.
  enum class Groups {
    /// No more than it would without groups.
    causal,
    bidirectional,
    /// The whole group, but for what lies behind the window.
    bidirectional_in_window,
  };

  /// The other members count only if this is set.
  bool is_causal = false;
  /// If above 0, a row sees only this many positions up to its own.
  int window = 0;
  Groups groups = Groups::causal;
};

/// Transformer-XL's bias: query i's score for key j gains scale * (query + query_bias) . keys[:, reach + j - i].
struct RelativePositions {
  /// A row for each channel of the queries, and 2 * reach + 1 columns. No sequence may be longer than reach + 1.
  WeightRef keys;
  WeightRef query_bias;

  int reach() const { return keys->columns / 2; }
};

/// (see AttentionInputs): softmax(scale * queries keys' + biases, within the mask) values, for each head. Where the
/// keys have fewer heads than the queries, neighbouring query heads share one (GQA).
///
/// The source of the keys and values follows from the inputs:
/// - without a cache, the rows of the query's own sequence in this run;
/// - with a slot or paged cache, those rows and the earlier ones. The new ones are stored there;
/// - with a cross cache and no keys or values, what StoreCrossCache left there.
///
/// A mask needs one of the first two sources. `key_bias` and relative positions need the first.
struct Attention {
  int head_size = 0;
  float scale = 1;
  Mask mask;
  /// Unused while its keys are null.
  RelativePositions relative;
};
struct AttentionInputs {
  Value queries = kNone;
  Value keys = kNone;
  Value values = kNone;
  Value cache = kNone;
  /// One column, which is added to every score for the row's key.
  Value key_bias = kNone;
  /// Indices of 0 or 1, for Mask::groups. A group must lie wholly within one run.
  Value token_types = kNone;

  static AttentionInputs of(const std::vector<Value>& inputs) {
    return {inputs.at(0), inputs.at(1), inputs.at(2), inputs.at(3), inputs.at(4), inputs.at(5)};
  }
  std::vector<Value> list() const { return {queries, keys, values, cache, key_bias, token_types}; }
};

/// (keys, values, cache, key bias?): fills a cross cache, for later runs to attend to. It has no value. A run with
/// this operation empties the other cross caches of its contexts, and gives each sequence a context of its own.
struct StoreCrossCache {};
/// (queries, cache): one head's scaled scores in cross-attention, without the key bias. It has a column for each row
/// that the cache can hold, and only a graph's caller may read it: columns past the cache's length are undefined, and
/// a back end may shift a row's scores by a constant.
struct CrossScores {
  int head = 0;
  float scale = 1;
};

using Operation = std::variant<Input, State, Embed, AddPositions, RopeAngles, Rope, MergeRows, Columns, GatherRows,
                               ScatterRows, Linear, GatedLinear, Logits, Convolution, Norm, Activate, Add, Magnitude,
                               Lstm, Attention, StoreCrossCache, CrossScores>;

/// The name of the operation's type, for messages.
std::string_view name_of(const Operation& operation);

}  // namespace hearth::graph
