#include "serve/upload_job.h"

#include <cmath>

#include "media/audio_excerpt.h"
#include "media/audio_file.h"

namespace hearth::serve {
namespace {

/// A failure to decode is the client's fault.
template <typename Decode>
auto decoding(const Decode& decode) try {
  return decode();
} catch (const Error& error) {
  refuse({400, "invalid_audio", "file"}, "{}", error.what());
}

class UploadedAudio final : public media::AudioSource {
 public:
  UploadedAudio(media::AudioSource& source, const Transcription& transcription, HasLeft has_left)
      : source_(source), transcription_(transcription), has_left_(std::move(has_left)) {}

  std::size_t read(std::span<float> samples) override {
    if (has_left_()) throw Cancelled();
    const std::size_t count = decoding([&] { return source_.read(samples); });
    // A file may lie about its length.
    transcription_.check_length(static_cast<double>(total_ += count) / media::kSampleRate);
    return count;
  }
  std::string name() const override { return source_.name(); }
  std::optional<double> expected_seconds() const override { return source_.expected_seconds(); }

 private:
  media::AudioSource& source_;
  const Transcription& transcription_;
  HasLeft has_left_;
  std::uint64_t total_ = 0;
};

}  // namespace

UploadJob::UploadJob(Core& core, HttpRequest& request)
    : core_(core), request_(request), place_(core), form_(read_form(request, core.settings.max_upload_bytes)) {
  if (!form_.file) refuse({400, "missing_required_parameter", "file"}, "the form has no 'file'");
}

void UploadJob::prepare(const Model& model, TranscribeOptions options) {
  audio_ = decoding([&] { return media::open_audio_file(std::move(*form_.file)); });
  const double excerpt_end = options.duration > 0 ? options.offset + options.duration : HUGE_VAL;
  options.should_cancel = request_.has_left();
  transcription_.emplace(core_, model, std::move(options), request_.record);
  transcription_->check_length(std::min(audio_->expected_seconds().value_or(0), excerpt_end));
}

Transcript UploadJob::run(std::function<void(const Segment&)> on_segment) try {
  UploadedAudio audio(*audio_, *transcription_, request_.has_left());
  const TranscribeOptions options = transcription_->options(std::move(on_segment));
  return transcription_->finish(
      [&] { return transcription_->recognizer().transcribe(audio, options, WorkClass::interactive); });
} catch (const media::OffsetPastEnd& error) {
  refuse({.code = "invalid_value"}, "{}", error.what());
}

}  // namespace hearth::serve
