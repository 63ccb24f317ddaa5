#pragma once

namespace hearth::speech {

/// A token, and where in its chunk it was heard. Whisper, whose times are tokens themselves, sets no frames.
struct TimedToken {
  int id = 0;
  /// The encoder frame at which the token starts.
  int frame = 0;
  /// A TDT's duration, which may be 0 or pass the end of the clip; or the length of a CTC token's run.
  int frames = 0;
  /// The model's own, before any token is banned.
  float logprob = 0;

  bool operator==(const TimedToken&) const = default;
};

}  // namespace hearth::speech
