#include "speech/chunk_recognizer.h"

#include "speech/live_stream.h"
#include "speech/quiet_cuts.h"
#include "speech/recording/speech_transcription.h"

namespace hearth::speech {

Transcript ChunkRecognizer::transcribe_without_vad(media::AudioSource& audio, const TranscribeOptions& options,
                                                   WorkClass work_class) {
  return transcribe_in_quiet_cuts(*this, audio, options, work_class);
}

Transcript ChunkRecognizer::transcribe_excerpt(media::AudioSource& audio, const TranscribeOptions& options,
                                               WorkClass work_class) {
  if (options.windowing != Windowing::speech) return transcribe_without_vad(audio, options, work_class);
  return transcribe_speech(*this, audio, options, work_class);
}

std::unique_ptr<AudioStream> ChunkRecognizer::open_stream(const TranscribeOptions& options, const ListenOptions& live) {
  return std::make_unique<LiveStream>(*this, options, live);
}

}  // namespace hearth::speech
