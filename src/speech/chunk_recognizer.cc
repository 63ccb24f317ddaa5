#include "speech/chunk_recognizer.h"

#include "speech/frames.h"
#include "speech/quiet_cuts.h"
#include "speech/speech_stream.h"

namespace hearth::speech {

Transcript ChunkRecognizer::transcribe_without_vad(media::AudioSource& audio, const TranscribeOptions& options,
                                                   WorkClass work_class) {
  return transcribe_in_quiet_cuts(*this, audio, options, work_class);
}

Transcript ChunkRecognizer::transcribe_excerpt(media::AudioSource& audio, const TranscribeOptions& options,
                                               WorkClass work_class) {
  if (options.windowing != Windowing::speech) return transcribe_without_vad(audio, options, work_class);
  constexpr std::size_t kBlockSamples = std::size_t{kMaxChunkFrames} * kSamplesPerFrame;
  const auto samples = std::make_unique_for_overwrite<float[]>(kBlockSamples);
  std::size_t count = audio.read({samples.get(), kBlockSamples});
  SpeechStream stream(*this, options, count < kBlockSamples ? work_class : WorkClass::batch, std::nullopt);
  for (; count > 0 && !stream.is_satisfied(); count = audio.read({samples.get(), kBlockSamples})) {
    if (options.on_progress) options.on_progress({stream.seconds_done(), audio.expected_seconds()});
    stream.push({samples.get(), count});
  }
  return stream.finish();
}

std::unique_ptr<AudioStream> ChunkRecognizer::open_stream(const TranscribeOptions& options, const ListenOptions& live) {
  return std::make_unique<SpeechStream>(*this, options, WorkClass::live, live);
}

}  // namespace hearth::speech
