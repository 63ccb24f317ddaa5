#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hearth::text {

/// Turns tokens' bytes into text that is sure: whole characters, and nothing of a stop string.
class TextStream {
 public:
  explicit TextStream(std::vector<std::string> stops) : stops_(std::move(stops)) {}

  std::string push(std::string_view bytes);
  bool has_stopped() const { return stopped_; }
  /// What was held back.
  std::string finish() { return release(held_.size()); }

 private:
  std::string release(std::size_t size);

  std::vector<std::string> stops_;
  std::string held_;
  bool stopped_ = false;
};

}  // namespace hearth::text
