#pragma once

#include "text/engine.h"

namespace hearth::text {

/// A conversation's images, on their way into a request. The cheap steps come first, so that a request that is to be
/// refused is refused soon.
class PromptImages {
 public:
  static constexpr int kMaxImages = 64;

  /// Reads the files' headers.
  PromptImages(Engine& engine, const std::vector<Message>& messages);

  /// Puts each image's text in the place of its marker.
  std::string expand(std::string_view prompt) const;
  /// Finds each view's tokens in the request's prompt.
  void place(Request& request) const;
  void decode();
  /// Gives a request that place() has seen its embeddings.
  void encode(Request& request) const;

 private:
  Engine& engine_;
  std::vector<std::pair<Image, ImageLayout>> images_;
  std::vector<View> views_;
};

}  // namespace hearth::text
