#pragma once

#include <memory>
#include <vector>

#include "speech/chunk_recognizer.h"
#include "speech/speech_cutter.h"

namespace hearth::speech {

struct HeardChunk {
  AudioChunk chunk;
  /// The model's result, and then one for each remainder that it left.
  std::vector<ChunkResult> results;
  /// Runs of the model whose results were set aside.
  int discarded_windows = 0;
  /// The same words are said again and again in it.
  bool is_repetitive = false;

  std::vector<Segment*> segments();
  std::string text() const;
  std::string_view language() const { return results[0].language; }
};

/// Has a recognizer hear chunks of one recording, the first time or again.
class ChunkHearer {
 public:
  struct Hint {
    /// As in ChunkRequest.
    std::string_view language;
    std::vector<float> language_bias;
    bool wants_only_language = false;
    /// In place of the options' prompt, and beside their names.
    std::string prompt;
    std::vector<std::string> names;
  };

  struct Started {
    AudioChunk chunk;
    Hint hint;
    std::unique_ptr<PendingChunk> pending;
  };

  /// All must outlive it.
  ChunkHearer(ChunkRecognizer& recognizer, const TranscribeOptions& options, const Steering& steering,
              WorkClass work_class)
      : recognizer_(recognizer), options_(options), steering_(steering), work_class_(work_class) {}

  Started start(AudioChunk chunk, Hint hint) const;
  /// Waits for the chunk, and then for whatever of it the model left unheard.
  /// `repeated` is the text of the chunk before, if that one was repetitive.
  HeardChunk finish(Started started, std::string_view repeated = "") const;
  HeardChunk hear(AudioChunk chunk, Hint hint) const { return finish(start(std::move(chunk), std::move(hint))); }

 private:
  void hear_remainders(Started started, ChunkResult result, HeardChunk& heard) const;

  ChunkRecognizer& recognizer_;
  const TranscribeOptions& options_;
  const Steering& steering_;
  WorkClass work_class_;
};

}  // namespace hearth::speech
