#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hearth {

// Times are seconds from the start of the recording. All text is valid UTF-8, and keeps the leading space that
// separates it from what came before.

/// How a text relates to TranscribeOptions::commands.
enum class Match {
  /// It was not compared with any sentences.
  none,
  command,
  free_text,
  /// Two commands that mean different things were too close to call, and the text is neither.
  ambiguous,
};

struct Word {
  std::string text;
  double start = 0;
  double end = 0;
  float probability = 0;
};

struct Segment {
  std::string text;
  double start = 0;
  double end = 0;
  /// Empty unless word times were asked for.
  std::vector<Word> words;
  /// The model's token ids, timestamps included.
  std::vector<int> tokens;
  /// Where the window that this segment came from starts, in 10 ms frames. The rest describes that window.
  std::int64_t seek = 0;
  float temperature = 0;
  float avg_logprob = 0;
  float compression_ratio = 0;
  float no_speech_prob = 0;
  Match match = Match::none;
  /// For a command, such as "HassTurnOn".
  std::string intent;
  /// The language that is spoken here, as a code. Empty if the model cannot tell.
  std::string language;
  /// "A", "B" and so on, with TranscribeOptions::diarize. Two speakers' segments may overlap.
  std::string speaker;
};

struct Transcript {
  /// The segments' text, joined and trimmed.
  std::string text;
  /// The language that is spoken most, as a code such as "en". Empty if it was to be detected, but nobody spoke.
  std::string language;
  /// 1 unless the language was detected.
  float language_probability = 1;
  bool translated = false;
  /// Seconds of audio that were transcribed.
  double duration = 0;
  std::vector<Segment> segments;
  /// Windows that the model heard, and the shortened ones among them that were doubtful and redone in full.
  int windows = 0;
  int redone_windows = 0;
  /// That of the only segment. Several segments, or none, are free text.
  Match match = Match::none;
  /// What a person should know about a file's result: which track was taken, why there is no text, what was damaged.
  std::vector<std::string> notes;
};

}  // namespace hearth
