#include "media/player_clock.h"

#include <algorithm>

namespace hearth::media {
namespace {

/// Muxers round timestamps, and browsers stamp a packet when it arrives.
constexpr double kMaxJitter = 0.1;
/// A clock that goes back further than this has been reset, and the audio is new.
constexpr double kMaxOverlap = 0.5;
/// FFmpeg's players take a longer step in a broadcast for a splice.
constexpr double kMaxDropout = 10;
/// Without a duration to check it against, a longer step is taken for damage.
constexpr double kMaxUncheckedGap = 3600;

}  // namespace

double PlayerClock::gap_before(double timestamp, double played, double picture_time) {
  if (!origin_) origin_ = timestamp - played;
  const double gap = timestamp - *origin_ - played;
  // The very first frame has no jitter to allow for.
  if (played > 0 && gap > -kMaxJitter && gap < kMaxJitter) return 0;

  bool is_real = gap > -kMaxOverlap;
  if (container_.may_jump) {
    // The picture shows how much time has really passed.
    const double unseen = gap - std::max(0.0, picture_time - played);
    is_real = is_real && unseen < (played == 0 ? kMaxUncheckedGap : kMaxDropout);
  } else {
    is_real = is_real && (container_.duration ? played + gap < *container_.duration + 1 : gap < kMaxUncheckedGap);
  }
  if (is_real && (played > 0 || gap > kMaxJitter / 4)) return gap;
  origin_ = timestamp - played;
  return 0;
}

}  // namespace hearth::media
