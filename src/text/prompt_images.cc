#include "text/prompt_images.h"

#include <algorithm>

#include "base/fail.h"
#include "media/image/image_file.h"

namespace hearth::text {

PromptImages::PromptImages(Engine& engine, const std::vector<Message>& messages) : engine_(engine) {
  for (const Message& message : messages) {
    for (Image image : message.images) {
      if (!engine.model().vision) fail<OptionError>("a message holds an image, and the model takes only text");
      if (images_.size() == kMaxImages) fail<OptionError>("a conversation may hold at most {} images", kMaxImages);
      if (image.name.empty()) image.name = std::format("image {}", images_.size() + 1);
      const ImageLayout layout(*engine.model().vision, media::image_size(image.bytes, image.name), image.detail);
      images_.emplace_back(std::move(image), layout);
    }
  }
}

std::string PromptImages::expand(std::string_view prompt) const {
  if (images_.empty()) return std::string(prompt);
  const std::string& marker = engine_.model().vision->marker;
  std::string expanded;
  for (const auto& [image, layout] : images_) {
    const std::size_t at = prompt.find(marker);
    if (at == std::string_view::npos) fail<OptionError>("the model's chat template has no place for {}", image.name);
    expanded.append(prompt.substr(0, at)).append(layout.text());
    prompt.remove_prefix(at + marker.size());
  }
  return expanded.append(prompt);
}

void PromptImages::place(Request& request) const {
  if (images_.empty()) return;
  const formats::VisionConfig& vision = *engine_.model().vision;
  std::vector<int>& tokens = request.prompt;
  std::ptrdiff_t views = 0;
  for (const auto& [image, layout] : images_) views += layout.views();
  if (std::ranges::count(tokens, vision.token) != views * vision.tokens_per_view())
    fail<OptionError>("the prompt spells '{}' where there is no image", vision.token_text);
  for (int at = 0; at < std::ssize(tokens); ++at) {
    if (tokens[at] != vision.token) continue;
    if (request.images.empty() || at >= request.images.back().end)
      request.images.push_back({at, at + vision.tokens_per_view()});
    // It may lie past the embedding table, and is never looked up.
    tokens[at] = 0;
  }
}

void PromptImages::decode() {
  for (const auto& [image, layout] : std::exchange(images_, {})) {
    std::ranges::move(engine_.image_encoder().views_of(image, layout), std::back_inserter(views_));
  }
}

void PromptImages::encode(Request& request) const {
  for (std::size_t index = 0; index < views_.size(); ++index) {
    request.images[index].digest = views_[index].digest;
    request.images[index].embeddings = engine_.image_encoder().encode(views_[index], request.options.should_cancel);
  }
}

}  // namespace hearth::text
