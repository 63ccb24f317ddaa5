#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "hearth/transcript.h"

namespace hearth {

struct ListenOptions {
  /// Gets the text piece by piece, as soon as each piece is sure. Nothing is ever taken back: the pieces add up to the
  /// segments' text. Setting this has the model listen again every second or two while someone speaks.
  std::function<void(const std::string&)> on_text;
  /// Turn this off for a stream with no end. Segments then reach only on_segment, and memory stays flat.
  bool keep_segments = true;
};

/// Transcribes audio as it arrives. Whenever speech seems to have ended it starts at once, and drops that work if
/// speech resumes, so the text is usually ready by finish(). For one thread at a time; callbacks run within its calls.
class Listener {
 public:
  Listener(Listener&&) noexcept;
  Listener& operator=(Listener&&) noexcept;
  /// Cancels what is unfinished.
  ~Listener();

  /// Mono, 16 kHz, from -1 to 1, in pieces of any size. Waits for the model only once it is several windows behind.
  void push(std::span<const float> samples);
  /// Ends the audio. The listener takes no more after this.
  Transcript finish();

 private:
  friend class SpeechModel;
  struct State;
  explicit Listener(std::unique_ptr<State> state);
  State& state();
  std::unique_ptr<State> state_;
};

}  // namespace hearth
