#pragma once

namespace hearth::speech {

/// The ids after Whisper's text tokens, which follow from the size of the vocabulary.
struct SpecialTokens {
  static constexpr int kTimestamps = 1501;
  /// Mel frames, of 10 ms, from one timestamp to the next.
  static constexpr int kFramesPerTimestamp = 2;
  static constexpr int kEnglishOnlySize = 51864;

  explicit SpecialTokens(int vocabulary_size)
      : multilingual(vocabulary_size != kEnglishOnlySize),
        end_of_text(multilingual ? 50257 : 50256),
        first_timestamp(vocabulary_size - kTimestamps) {}

  bool multilingual;
  int end_of_text;
  int first_timestamp;
  int start = end_of_text + 1;
  int first_language = start + 1;
  int no_timestamps = first_timestamp - 1;
  int no_speech = first_timestamp - 2;
  int start_of_previous = first_timestamp - 3;
  int start_of_language_model = first_timestamp - 4;
  int transcribe = first_timestamp - 5;
  int translate = first_timestamp - 6;
  int languages = translate - first_language;

  bool is_text(int token) const { return token < end_of_text; }
  bool is_timestamp(int token) const { return token >= first_timestamp; }
  int frame_of(int timestamp) const { return (timestamp - first_timestamp) * kFramesPerTimestamp; }
};

}  // namespace hearth::speech
