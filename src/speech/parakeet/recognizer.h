#pragma once

#include <map>

#include "speech/chunk_recognizer.h"
#include "speech/parakeet/scripts.h"
#include "speech/parakeet/worker.h"

namespace hearth::speech {

/// A multilingual model has the 25 languages of v3, and any other has English.
RecognizerTraits parakeet_traits(bool multilingual);

class ParakeetRecognizer final : public ChunkRecognizer {
 public:
  /// `arbiter` is that of the model's device.
  ParakeetRecognizer(Parakeet parakeet, Arbiter& arbiter, const graph::Program& vad);

  std::unique_ptr<PendingChunk> start(const ChunkRequest& request, const TranscribeOptions& options) override;
  SettledText settle(std::span<const TimedToken> earlier, std::span<const TimedToken> later) const override;
  void warm_up() override;
  std::vector<StageTime> time_stages(const StageSettings& settings) const override;

 private:
  Parakeet parakeet_;
  /// For each script, the tokens of the others.
  std::map<Script, BannedTokens> foreign_tokens_;
  ParakeetScheduler scheduler_;
};

}  // namespace hearth::speech
