#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "graph/batch.h"
#include "graph/graph.h"

// What a back end implements: it turns a Module into a Program.

namespace hearth::graph {

/// Graphs that share their weights and states.
struct Module {
  std::vector<Graph> graphs;
  /// The files that the weights come from. A back end may cache what it derives for as long as they stay the same.
  std::vector<std::filesystem::path> sources;
  /// Tells a back end that quantises that a few channels are far larger than the rest, so that evening them out is
  /// worth some time.
  bool has_outliers = false;
};

/// Each state of the module once, in the order of first use. Two different states of one name are an
/// std::invalid_argument.
std::vector<State> states_of(const Module& module);

/// Holds one of each of a module's states, on the device. Its KV caches can be reused without clearing.
class Context {
 public:
  virtual ~Context() = default;
  /// Takes over the recurrent states of another context of the same program.
  virtual void copy_recurrent_states(const Context& other) = 0;
  /// Copies one page of every paged cache. Call it between runs.
  virtual void copy_page(int /*from*/, int /*to*/) { throw std::logic_error("this device has no pages"); }
};

/// A value on the host. It lasts until its runner's next run, and the caller may change it.
struct Output {
  float* data = nullptr;
  std::ptrdiff_t stride = 0;
  int width = 0;

  std::span<float> row(int index) const { return {data + index * stride, static_cast<std::size_t>(width)}; }
};

/// One graph with working memory of its own, for one thread at a time.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual std::span<const Output> run(const Batch& batch) = 0;
};

/// A module loaded on a device. It must outlive its runners and contexts.
class Program {
 public:
  virtual ~Program() = default;
  virtual std::unique_ptr<Runner> create_runner(int graph) const = 0;
  virtual std::unique_ptr<Context> create_context() const = 0;
  /// How many of the host's threads share a run, so that a scheduler can give each enough work.
  virtual int threads() const { return 1; }
};

}  // namespace hearth::graph
