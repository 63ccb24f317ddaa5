#include "text/image_encoder.h"

#include <algorithm>
#include <optional>

#include "base/caller.h"
#include "hearth/error.h"
#include "media/image/image_file.h"
#include "models/input_names.h"

namespace hearth::text {

std::vector<View> ImageEncoder::views_of(const Image& image, const ImageLayout& layout) {
  const PageKey file = next_page_key({}, {}, image.bytes);
  std::vector<View> views(layout.views());
  for (int index = 0; index < layout.views(); ++index) {
    views[index].digest = next_page_key(file, std::array{index, layout.views()}, "");
    views[index].embeddings = recall(views[index].digest);
  }
  if (std::ranges::count(views, nullptr, &View::embeddings) == 0) return views;

  const auto lock = lock_unless_cancelled(decoding_);
  std::vector<media::Pixels> pixels = layout.cut(media::decode_image(image.bytes, image.name));
  for (int index = 0; index < layout.views(); ++index) views[index].pixels = std::move(pixels[index]);
  return views;
}

Embeddings ImageEncoder::encode(const View& view, const std::function<bool()>& should_cancel) {
  if (view.embeddings) return view.embeddings;
  const Arbiter::Turn runner_turn(runner_queue_, WorkClass::interactive);
  if (Embeddings found = recall(view.digest)) return found;
  if (should_cancel && should_cancel()) throw Cancelled();
  Embeddings embeddings = run_tower(view.pixels, should_cancel);
  remember(view.digest, embeddings);
  return embeddings;
}

Embeddings ImageEncoder::run_tower(const media::Pixels& pixels, const std::function<bool()>& should_cancel) {
  const std::vector<float> features = patch_features(config_, pixels);
  const graph::Sequence patches{.rows = config_.patches_per_side() * config_.patches_per_side()};
  std::optional<Arbiter::Turn> turn(std::in_place, arbiter_, WorkClass::interactive);
  const auto checkpoint = [&, last_poll = Arbiter::Clock::now()]() mutable {
    if (!should_cancel || Arbiter::Clock::now() < last_poll + Arbiter::kTimeSlice) return turn->checkpoint();
    // The caller's callback may block, so it must not hold the device.
    turn.reset();
    if (should_cancel()) throw Cancelled();
    turn.emplace(arbiter_, WorkClass::interactive);
    last_poll = Arbiter::Clock::now();
  };
  const graph::Output rows = runner_->run({{&patches, 1}, {{models::kFeatures, features}}, checkpoint})[0];
  auto embeddings = std::make_shared<std::vector<float>>();
  embeddings->reserve(config_.tokens_per_view() * rows.width);
  for (int row = 0; row < config_.tokens_per_view(); ++row)
    std::ranges::copy(rows.row(row), std::back_inserter(*embeddings));
  return embeddings;
}

Embeddings ImageEncoder::recall(const PageKey& digest) {
  const std::scoped_lock lock(remembering_);
  const auto found = std::ranges::find(remembered_, digest, &std::pair<PageKey, Embeddings>::first);
  if (found == remembered_.end()) return nullptr;
  remembered_.splice(remembered_.begin(), remembered_, found);
  return found->second;
}

void ImageEncoder::remember(const PageKey& digest, const Embeddings& embeddings) {
  const std::scoped_lock lock(remembering_);
  remembered_.emplace_front(digest, embeddings);
  if (remembered_.size() * embeddings->size() * sizeof(float) > kRememberedBytes) remembered_.pop_back();
}

}  // namespace hearth::text
