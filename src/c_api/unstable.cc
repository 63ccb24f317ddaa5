#include "c_api/unstable.h"

#include <cmath>

#include "api/speech_engine.h"
#include "base/atomic_file.h"
#include "c_api/speech_call.h"
#include "media/audio_file.h"
#include "speech/chunk_recognizer.h"
#include "speech/frames.h"
#include "speech/languages.h"
#include "speech/voice_detector.h"

using namespace hearth;
using namespace hearth::c_api;

hearth_status hearth_unstable_traits(const hearth_speech_model* model, char** result) {
  return guarded([&] {
    const speech::RecognizerTraits& traits = model->recognizer->traits();
    *result = to_result({{"family", traits.family}, {"languages", traits.languages}});
  });
}

hearth_status hearth_unstable_whisper_languages(char** result) {
  return guarded([&] {
    constexpr std::size_t kWhisperLanguages = 100;
    Json codes = Json::array();
    for (const speech::Language& language : speech::languages().first(kWhisperLanguages))
      codes.push_back(language.code);
    *result = to_result(codes);
  });
}

hearth_status hearth_unstable_detect_language(const hearth_speech_model* model, const float* samples, size_t count,
                                              hearth_callback callback, void* context, char** result) {
  return guarded([&] {
    constexpr std::size_t kFrame = speech::kSamplesPerFrame;
    const auto given = samples_at(samples, std::min(count, speech::kMaxChunkFrames * kFrame));
    std::vector<float> window(given.begin(), given.end());
    window.resize(std::max(kFrame, window.size()));
    const TranscribeOptions options{.language = "auto", .detect_language_only = true};
    auto& recognizer = dynamic_cast<speech::ChunkRecognizer&>(*model->recognizer);
    recognizer.check(options);
    const speech::ChunkResult heard =
        recognizer.start({.samples = window, .speech_end = static_cast<int>(window.size() / kFrame)}, options)
            ->get(0, Events(callback, context).should_cancel());
    Json probabilities = Json::object();
    for (std::size_t i = 0; i < heard.language_logprobs.size(); ++i)
      probabilities[speech::languages()[i].code] = std::exp(heard.language_logprobs[i]);
    *result = to_result(probabilities);
  });
}

hearth_status hearth_unstable_transcribe_piece(const hearth_speech_model* model, const float* samples, size_t count,
                                               const char* options, hearth_callback callback, void* context,
                                               char** result) {
  return guarded([&] {
    Options given(options);
    const TranscribeOptions chosen = read_transcribe_options(given, nullptr, {callback, context});
    given.finish();
    media::AudioSamples audio(samples_at(samples, count));
    *result = to_result(to_json(model->recognizer->transcribe(audio, chosen, WorkClass::batch)));
  });
}

hearth_status hearth_unstable_detect_voice(const float* samples, size_t count, hearth_callback callback, void* context,
                                           char** result) {
  return guarded([&] {
    const auto should_cancel = Events(callback, context).should_cancel();
    speech::VoiceDetector detector(api::voice_activity_model(), /*adjust_gain=*/false);
    std::vector<float> probabilities;
    for (auto rest = samples_at(samples, count); !rest.empty();) {
      if (should_cancel()) throw Cancelled();
      const std::size_t size = std::min(rest.size(), speech::kVoiceStepsPerRun * speech::kVoiceStep);
      std::ranges::copy(detector.push(rest.first(size)), std::back_inserter(probabilities));
      rest = rest.subspan(size);
    }
    *result = to_result(probabilities);
  });
}

hearth_status hearth_unstable_decode(int descriptor, const char* name, int channel, int output,
                                     hearth_callback callback, void* context) {
  return guarded([&] {
    const Events events(callback, context);
    const auto should_cancel = events.should_cancel();
    media::AudioFile file(borrow_file(descriptor, name));
    const auto source = file.open({.channel = channel > 0 ? std::optional(channel - 1) : std::nullopt});
    std::vector<float> second(media::kSampleRate);
    for (std::size_t count = second.size(); count == second.size();) {
      if (should_cancel()) throw Cancelled();
      count = source->read(second);
      write_all(output, std::as_bytes(std::span(second).first(count)), "the decoded audio");
    }
    if (!source->warning().empty()) events.send("warning", source->warning());
  });
}
