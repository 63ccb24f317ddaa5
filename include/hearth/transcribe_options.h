#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hearth/commands.h"
#include "hearth/transcript.h"

namespace hearth {

struct Progress {
  double seconds_done = 0;
  /// Absent where the input does not say how long it is, as in a pipe.
  std::optional<double> seconds_total;
};

/// How a recording is divided among the model's 30 s windows.
enum class Windowing {
  /// Find the speech, cut it at pauses and decode the pieces together. A piece costs only what it holds.
  speech,
  /// Whisper's own walk through all of the audio, in which each window sees the text before it.
  sequential,
  /// The same, and a short window is encoded at the full 30 s: exactly what openai-whisper does.
  full,
};

struct TranscribeOptions {
  /// A code ("de") or an English name ("German"), or several to choose among ("de,fr"). "auto" detects it for each
  /// passage, and so does an empty one unless the model names its own.
  std::string language;
  /// Translate into English.
  bool translate = false;
  /// Stop once the language is known; the transcript has no text.
  bool detect_language_only = false;
  Windowing windowing = Windowing::speech;
  bool word_timestamps = false;
  /// Without these, each window is one segment.
  bool segment_timestamps = true;

  /// Seconds to skip, and seconds to transcribe after that (0 for all).
  double offset = 0;
  double duration = 0;

  /// Text that the recording is taken to follow, to steer spelling and style.
  std::string prompt;
  /// Put the prompt before every window, not just the first. Windowing::speech always does.
  bool carry_prompt = false;
  /// Tokens of earlier text that a window sees, 223 at most. Under Windowing::speech it sees none.
  int max_context = 223;

  /// 1 is greedy search; 16 at most.
  int beam_size = 1;
  /// Samples drawn at each temperature above 0; 16 at most.
  int best_of = 1;
  float temperature = 0;
  /// A doubtful window is decoded again this much hotter, up to 1. 0 turns that off.
  float temperature_increment = 0.2F;
  float compression_ratio_threshold = 2.4F;
  float logprob_threshold = -1;
  float no_speech_threshold = 0.6F;
  /// Ban the tokens of sound effects and speaker tags, such as brackets and musical notes.
  bool suppress_non_speech = true;
  /// The same seed, audio and options give the same transcript.
  std::uint64_t seed = 0;

  // Callbacks run on the calling thread.
  std::function<void(const Progress&)> on_progress;
  std::function<void(const Segment&)> on_segment;
  /// Polled every 10 ms while the model runs. Returning true ends the call with hearth::Cancelled.
  std::function<bool()> should_cancel;

  /// Phrases that the search favours, and that come out in this spelling.
  std::vector<std::string> names;
  /// Speech that sounds like one of these sentences is written as that sentence. A home's names are favoured too.
  Commands commands;

  // The rest are for SpeechModel::transcribe_file().

  /// A number from 1, or a language tag. With `diarize`, also "all" or a list ("1,3"). If it is empty, the track tagged
  /// with `language` is taken, or else the file's default, and then the others if that one has no speech.
  std::string track;
  /// From 1. 0 mixes them.
  int channel = 0;
  /// Each channel, or else each track, is one speaker's.
  bool diarize = false;
};

}  // namespace hearth
