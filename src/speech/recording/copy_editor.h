#pragma once

#include <string>

#include "speech/recording/chunk_hearer.h"
#include "speech/recording/heard_names.h"

namespace hearth::speech {

/// Keeps a recording to one style of capitals and punctuation, and its names to one spelling. Chunks are heard side by
/// side, without the text before them, so this comes afterwards, and has audio heard again only where something is
/// amiss.
class CopyEditor {
 public:
  CopyEditor(const ChunkHearer& hearer, const TranscribeOptions& options, const RecognizerTraits& traits)
      : hearer_(hearer), options_(options), takes_prompt_(traits.takes_prompt) {}

  /// Takes the chunks in order. `next` is null for the last.
  void edit(HeardChunk& heard, const HeardChunk* next);

 private:
  void restyle(HeardChunk& heard, const HeardChunk* next) const;
  void mend_seams(HeardChunk& heard, const HeardChunk* next) const;
  bool bears_out(HeardChunk& heard, const Segment& segment, const std::string& name) const;

  const ChunkHearer& hearer_;
  const TranscribeOptions& options_;
  bool takes_prompt_;
  HeardNames names_;
  /// Of the last chunk that had any text.
  std::string last_text_;
  std::string_view last_language_;
};

}  // namespace hearth::speech
