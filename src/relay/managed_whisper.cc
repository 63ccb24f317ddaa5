#include "relay/managed_whisper.h"

#include "base/fail.h"
#include "formats/whisper_checkpoint.h"
#include "relay/encoder_cache.h"
#include "speech/option_check.h"
#include "speech/whisper/traits.h"

namespace hearth::relay {

using namespace std::chrono_literals;

namespace {

speech::RecognizerTraits traits_of(const std::filesystem::path& checkpoint) {
  speech::RecognizerTraits traits =
      speech::whisper_traits(formats::open_whisper_checkpoint(checkpoint).config, /*times_words=*/true);
  traits.is_guided = traits.chooses_among_languages = false;
  return traits;
}

/// whisper-server cannot take live audio, so this records it and sends it at the end.
class RecordedStream final : public speech::AudioStream {
 public:
  RecordedStream(ManagedWhisper& whisper, TranscribeOptions options, ListenOptions live)
      : whisper_(whisper), options_(std::move(options)), live_(std::move(live)) {}

  void push(std::span<const float> samples) override { recording_.append(samples); }
  Transcript finish() override {
    Transcript transcript = whisper_.transcribe_wav(recording_, options_);
    if (live_.on_text) live_.on_text(transcript.text);
    return transcript;
  }

 private:
  ManagedWhisper& whisper_;
  TranscribeOptions options_;
  ListenOptions live_;
  WavFile recording_;
};

}  // namespace

ManagedWhisper::ManagedWhisper(Launch launch)
    : Recognizer(traits_of(launch.checkpoint)), launch_(std::move(launch)), seat_(*launch_.seat) {}

ManagedWhisper::~ManagedWhisper() {
  if (seat_.owner != this) return;
  const std::scoped_lock turn(seat_.turn);
  if (seat_.owner != this) return;
  seat_.server = {};
  seat_.owner = nullptr;
}

std::uint64_t ManagedWhisper::expected_memory() const {
  // whisper.cpp's own figures for its working memory run from 200 MB to a third of the file.
  return std::filesystem::file_size(launch_.checkpoint) / 4 * 5 + 200'000'000;
}

std::unique_lock<std::timed_mutex> ManagedWhisper::take_seat(const std::function<bool()>& should_cancel) {
  const auto stop_if_cancelled = [&] {
    if (should_cancel && should_cancel()) throw Cancelled();
  };
  std::unique_lock turn(seat_.turn, std::defer_lock);
  while (!turn.try_lock_for(20ms)) stop_if_cancelled();
  if (seat_.owner == this && !seat_.server.process->death(0ms)) return turn;
  // This may download and may fail, so it comes before the seat's present child is stopped.
  if (launch_.encoder_cache)
    place_encoder_cache(*launch_.encoder_cache, launch_.checkpoint, [&](const auto&) { stop_if_cancelled(); });
  start_child(should_cancel);
  return turn;
}

void ManagedWhisper::start_child(const std::function<bool()>& should_cancel) {
  seat_.owner = nullptr;
  seat_.server = {};
  std::vector<std::string> command = launch_.command;
  command.insert(command.end(), {"-m", std::filesystem::absolute(launch_.checkpoint)});
  seat_.server = start_child_server(std::move(command), launch_.child, should_cancel);
  pid_ = seat_.server.process->pid();
  seat_.owner = this;
}

Transcript ManagedWhisper::transcribe_excerpt(media::AudioSource& audio, const TranscribeOptions& options, WorkClass) {
  WavFile wav;
  std::vector<float> samples(media::kSampleRate);
  while (const std::size_t count = audio.read(samples)) wav.append(std::span(samples).first(count));
  return transcribe_wav(wav, options);
}

std::unique_ptr<speech::AudioStream> ManagedWhisper::open_stream(const TranscribeOptions& options,
                                                                 const ListenOptions& live) {
  return std::make_unique<RecordedStream>(*this, options, live);
}

Transcript ManagedWhisper::transcribe_wav(const WavFile& audio, const TranscribeOptions& options) {
  const std::string_view language = speech::chosen_language(options, traits());
  if (audio.seconds() == 0) return {.language = std::string(language)};
  std::unique_lock turn = take_seat(options.should_cancel);
  Transcript transcript;
  try {
    transcript = request_transcript(seat_.server.port, audio, options, language.empty() ? "auto" : language);
  } catch (const ChildError&) {
    const auto death = seat_.server.process->death(500ms);
    // It may be stuck, so the next request gets a new one.
    seat_.owner = nullptr;
    seat_.server = {};
    if (death) throw ChildError(*death);
    throw;
  }
  turn.unlock();
  if (options.on_segment) std::ranges::for_each(transcript.segments, options.on_segment);
  return transcript;
}

}  // namespace hearth::relay
