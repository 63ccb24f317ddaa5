#pragma once

#include <list>
#include <mutex>

#include "base/arbiter.h"
#include "graph/program.h"
#include "text/image_layout.h"
#include "text/sequence.h"

namespace hearth::text {

/// One view of an image, with its embeddings if they are known, and else its pixels.
struct View {
  /// Stands for the whole file, the way it was cut, and which view this is.
  PageKey digest{};
  Embeddings embeddings;
  media::Pixels pixels;
};

/// Runs the vision tower on its callers' threads, and remembers the latest results.
class ImageEncoder {
 public:
  static constexpr std::size_t kRememberedBytes = 64 << 20;

  /// `arbiter` is that of the runner's device.
  ImageEncoder(const formats::VisionConfig& config, std::unique_ptr<graph::Runner> runner, Arbiter& arbiter)
      : config_(config), runner_(std::move(runner)), arbiter_(arbiter) {}

  /// Decodes the file, unless all its views are remembered.
  std::vector<View> views_of(const Image& image, const ImageLayout& layout);
  Embeddings encode(const View& view, const std::function<bool()>& should_cancel);

 private:
  Embeddings recall(const PageKey& digest);
  void remember(const PageKey& digest, const Embeddings& embeddings);
  Embeddings run_tower(const media::Pixels& pixels, const std::function<bool()>& should_cancel);

  const formats::VisionConfig& config_;
  std::unique_ptr<graph::Runner> runner_;
  Arbiter& arbiter_;
  /// Decoding an image takes much memory, so one caller does it at a time.
  std::timed_mutex decoding_;
  /// Guards the runner. Unlike a mutex it serves callers in order, so one with many views lets the others in between.
  Arbiter runner_queue_;

  std::mutex remembering_;
  /// The latest used first.
  std::list<std::pair<PageKey, Embeddings>> remembered_;
};

}  // namespace hearth::text
