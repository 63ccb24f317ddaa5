#include "api/speech_engine.h"
#include "c_api/speech_call.h"
#include "speech/option_check.h"
#include "speech/recording/file_transcription.h"

struct hearth_listener {
  std::shared_ptr<hearth::speech::Recognizer> recognizer;
  /// Null once it has finished or failed.
  std::unique_ptr<hearth::speech::AudioStream> stream;
};

namespace hearth::c_api {
namespace {

using Hear = std::function<Transcript(speech::Recognizer&, const TranscribeOptions&)>;

hearth_status transcribe(const hearth_speech_model* model, const char* text, const hearth_commands* commands,
                         const Events& events, char** result, const Hear& hear) {
  return guarded([&] {
    *required(result, "result") = nullptr;
    Options given(text);
    const TranscribeOptions options = read_transcribe_options(given, commands, events);
    given.finish();
    Transcript transcript = hear(*required(model, "model")->recognizer, options);
    for (std::string& remark : speech::unused_options(options, transcript.language))
      transcript.notes.push_back(std::move(remark));
    *result = to_result(to_json(transcript));
  });
}

/// The listener is left without it, so that one that has failed takes no more audio.
std::unique_ptr<speech::AudioStream> take_stream(hearth_listener* listener) {
  if (!required(listener, "listener")->stream) fail("this listener has finished");
  return std::move(listener->stream);
}

}  // namespace
}  // namespace hearth::c_api

using namespace hearth;
using namespace hearth::c_api;

hearth_status hearth_load_speech_model(const char* name, const char* options, hearth_callback callback, void* context,
                                       hearth_speech_model** model) {
  return guarded([&] {
    *required(model, "model") = nullptr;
    load_with_events(options, {callback, context}, [&](const ModelOptions& chosen) {
      *model = new hearth_speech_model{api::load_recognizer(required(name, "name"), chosen)};
    });
  });
}

void hearth_free_speech_model(hearth_speech_model* model) { delete model; }

hearth_status hearth_load_commands(const char* sources, hearth_commands** commands) {
  return guarded([&] {
    *required(commands, "commands") = nullptr;
    Options given(sources);
    std::string home;
    std::vector<std::string> sentences;
    given.read("home", home);
    given.read("sentences", sentences);
    given.finish();
    *commands = new hearth_commands{load_commands(home, {sentences.begin(), sentences.end()})};
  });
}

void hearth_free_commands(hearth_commands* commands) { delete commands; }

hearth_status hearth_transcribe(const hearth_speech_model* model, const float* samples, size_t count,
                                const char* options, const hearth_commands* commands, hearth_callback callback,
                                void* context, char** result) {
  return transcribe(model, options, commands, {callback, context}, result, [&](auto& recognizer, const auto& chosen) {
    speech::refuse_file_options(chosen);
    media::AudioSamples audio(samples_at(samples, count));
    return recognizer.transcribe(audio, chosen, WorkClass::interactive);
  });
}

hearth_status hearth_transcribe_file(const hearth_speech_model* model, const char* path, const char* options,
                                     const hearth_commands* commands, hearth_callback callback, void* context,
                                     char** result) {
  return transcribe(model, options, commands, {callback, context}, result, [&](auto& recognizer, const auto& chosen) {
    media::AudioFile file{std::filesystem::path(required(path, "path"))};
    return speech::transcribe_file(recognizer, file, chosen, WorkClass::interactive);
  });
}

hearth_status hearth_transcribe_descriptor(const hearth_speech_model* model, int descriptor, const char* name,
                                           const char* options, const hearth_commands* commands,
                                           hearth_callback callback, void* context, char** result) {
  return transcribe(model, options, commands, {callback, context}, result, [&](auto& recognizer, const auto& chosen) {
    media::AudioFile file(borrow_file(descriptor, name));
    return speech::transcribe_file(recognizer, file, chosen, WorkClass::interactive);
  });
}

hearth_status hearth_listen(const hearth_speech_model* model, const char* options, const hearth_commands* commands,
                            hearth_callback callback, void* context, hearth_listener** listener) {
  return guarded([&] {
    *required(listener, "listener") = nullptr;
    const Events events(callback, context);
    Options given(options);
    const TranscribeOptions chosen = read_transcribe_options(given, commands, events);
    ListenOptions live;
    bool stream_text = false;
    given.read("keep_segments", live.keep_segments);
    given.read("stream_text", stream_text);
    given.finish();
    if (stream_text) live.on_text = events.sender("text");
    const auto& recognizer = required(model, "model")->recognizer;
    *listener = new hearth_listener{recognizer, recognizer->listen(chosen, live)};
  });
}

hearth_status hearth_push(hearth_listener* listener, const float* samples, size_t count) {
  return guarded([&] {
    const std::span<const float> checked = samples_at(samples, count);
    auto stream = take_stream(listener);
    stream->push(checked);
    listener->stream = std::move(stream);
  });
}

hearth_status hearth_finish(hearth_listener* listener, char** result) {
  return guarded([&] {
    *required(result, "result") = nullptr;
    *result = to_result(to_json(take_stream(listener)->finish()));
  });
}

void hearth_free_listener(hearth_listener* listener) { delete listener; }
