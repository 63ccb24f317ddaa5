#include "speech/recognizer.h"

#include <unistd.h>

#include "hearth/error.h"
#include "media/audio_excerpt.h"
#include "speech/option_check.h"

namespace hearth::speech {
namespace {

/// Decodes a source a second at a time, and pauses between seconds while live work needs the cores.
class YieldingAudio final : public media::AudioSource {
 public:
  YieldingAudio(media::AudioSource& source, WorkClass work_class) : source_(source), work_class_(work_class) {}

  std::size_t read(std::span<float> samples) override {
    std::size_t total = 0;
    while (total < samples.size()) {
      cpu_arbiter().yield_to_live(work_class_);
      const std::size_t wanted = std::min<std::size_t>(media::kSampleRate, samples.size() - total);
      const std::size_t count = source_.read(samples.subspan(total, wanted));
      total += count;
      if (count < wanted) break;
    }
    return total;
  }
  std::string name() const override { return source_.name(); }
  std::optional<double> expected_seconds() const override { return source_.expected_seconds(); }

 private:
  media::AudioSource& source_;
  WorkClass work_class_;
};

}  // namespace

void Recognizer::check(const TranscribeOptions& options) const { check_options(options, traits_); }

Transcript Recognizer::transcribe(media::AudioSource& audio, const TranscribeOptions& options, WorkClass work_class) {
  check(options);
  YieldingAudio yielding(audio, work_class);
  media::AudioExcerpt excerpt(yielding, options.offset, options.duration);
  Transcript transcript = transcribe_excerpt(excerpt, options, work_class);
  if (options.on_progress) options.on_progress({transcript.duration, transcript.duration});
  return transcript;
}

std::unique_ptr<AudioStream> Recognizer::listen(const TranscribeOptions& options, const ListenOptions& live) {
  if (options.windowing != Windowing::speech || options.offset != 0 || options.duration != 0)
    throw OptionError("live audio is always cut at pauses, and has no offset or duration");
  refuse_file_options(options);
  check(options);
  return open_stream(options, live);
}

pid_t Recognizer::process_id() const { return ::getpid(); }

}  // namespace hearth::speech
