#pragma once

#include "speech/chunk_recognizer.h"
#include "speech/whisper/worker.h"

namespace hearth::speech {

class WhisperRecognizer final : public ChunkRecognizer {
 public:
  /// `arbiter` is that of the model's device.
  WhisperRecognizer(Whisper whisper, Arbiter& arbiter, const graph::Program& vad);

  std::unique_ptr<PendingChunk> start(const ChunkRequest& request, const TranscribeOptions& options) override;
  SettledText settle(std::span<const TimedToken> earlier, std::span<const TimedToken> later) const override;
  PromptUse prompt_use(const TranscribeOptions& options) const override;
  void warm_up() override;
  std::vector<StageTime> time_stages(const StageSettings& settings) const override;

 private:
  Transcript transcribe_without_vad(media::AudioSource& audio, const TranscribeOptions& options,
                                    WorkClass work_class) override;

  Whisper whisper_;
  WhisperScheduler scheduler_;
};

}  // namespace hearth::speech
