#include "speech/recording/file_transcription.h"

#include <algorithm>
#include <cmath>

#include "speech/recording/speakers.h"
#include "speech/recording/track_choice.h"

namespace hearth::speech {
namespace {

class PeakMeter final : public media::AudioSource {
 public:
  explicit PeakMeter(media::AudioSource& source) : source_(source) {}

  std::size_t read(std::span<float> samples) override {
    // Two steps of 16 bits, which is what dither leaves of silence.
    constexpr float kSilence = 2.F / 32768;
    const std::size_t count = source_.read(samples);
    is_silent_ = is_silent_ &&
                 std::ranges::all_of(samples.first(count), [](float sample) { return std::abs(sample) <= kSilence; });
    return count;
  }
  std::string name() const override { return source_.name(); }
  std::optional<double> expected_seconds() const override { return source_.expected_seconds(); }
  bool is_silent() const { return is_silent_; }

 private:
  media::AudioSource& source_;
  bool is_silent_ = true;
};

std::string_view why_no_text(const PeakMeter& meter, const Transcript& transcript) {
  if (meter.is_silent()) return "the audio is silent";
  return transcript.windows == 0 ? "there is sound, but none of it was taken for speech" : "the model heard no words";
}

}  // namespace

Transcript transcribe_file(Recognizer& recognizer, media::AudioFile& file, const TranscribeOptions& options,
                           WorkClass work_class) {
  recognizer.check(options);
  if (options.diarize) return transcribe_speakers(recognizer, file, options, work_class);
  const std::vector<int> tracks =
      options.track.empty() ? tracks_by_preference(file, options) : named_tracks(file, options);
  if (tracks.size() > 1) file.allow_rereading();
  const std::optional<int> channel = options.channel > 0 ? std::optional(options.channel - 1) : std::nullopt;

  Transcript transcript;
  std::vector<std::string> notes;
  for (const int track : tracks) {
    const auto source = file.open({track, channel});
    PeakMeter meter(*source);
    transcript = recognizer.transcribe(meter, options, work_class);
    if (const std::string warning = source->warning(); !warning.empty()) notes.push_back(warning);
    if (!(options.detect_language_only ? transcript.language : transcript.text).empty()) {
      if (tracks.size() > 1)
        notes.push_back(std::format("transcribed {}, of {} tracks", track_label(file, track), tracks.size()));
      break;
    }
    const std::string place = file.tracks().size() > 1 ? " in " + track_label(file, track) : "";
    notes.push_back(std::format("no text{}: {}", place, why_no_text(meter, transcript)));
  }
  transcript.notes = std::move(notes);
  return transcript;
}

}  // namespace hearth::speech
