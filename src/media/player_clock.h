#pragma once

#include <optional>

namespace hearth::media {

/// Places a track's frames where a player has them. All values are seconds.
class PlayerClock {
 public:
  struct Container {
    /// The timestamp of the first picture or sound of any track, which a player shows as 0:00.
    std::optional<double> start;
    /// No true timestamp lies further than this after the start.
    std::optional<double> duration;
    /// Its timestamps are a broadcast's, which may jump at a splice without any time passing.
    bool may_jump = false;
  };

  explicit PlayerClock(const Container& container) : container_(container), origin_(container.start) {}

  /// The silence that belongs before a frame, or, below 0, how much of it overlaps what came before. `played` is the
  /// length of the audio so far, and `picture_time` that of the video.
  double gap_before(double timestamp, double played, double picture_time);

 private:
  Container container_;
  /// The timestamp at which the audio so far would have begun.
  std::optional<double> origin_;
};

}  // namespace hearth::media
