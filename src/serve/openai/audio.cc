// OpenAI's transcriptions and translations. Lemonade's route is the same one under other prefixes.

#include <cmath>

#include "base/text.h"
#include "serve/routes.h"
#include "serve/transcript_reply.h"
#include "serve/upload_job.h"
#include "serve/utterance.h"
#include "speech/languages.h"

namespace hearth::serve {
namespace {

/// What a request wants in its reply.
struct Wanted {
  std::string format;
  bool stream = false;
  bool words = false;
  bool subtitles = false;
  /// Lemonade relays whisper-server's verbose_json.
  bool lemonade_shape = false;
};

/// Whether `list` holds `item`, the one other value that it may have being `harmless`.
bool asks_for(const Fields& fields, const std::string& list, const std::string& item, const std::string& harmless) {
  const std::vector<std::string> values = fields.list(list);
  for (const std::string& value : values) {
    if (value != item && value != harmless)
      refuse({400, "invalid_value", list}, "'{}' in '{}' is not supported", value, list);
  }
  return std::ranges::count(values, item) > 0;
}

Wanted read_wanted(const Fields& fields, const HttpRequest& request) {
  Wanted wanted{
      .format = fields.choice("response_format", {"json", "text", "srt", "vtt", "verbose_json", "diarized_json"}),
      .stream = fields.flag("stream").value_or(false),
      .words = asks_for(fields, "timestamp_granularities", "word", "segment"),
      .subtitles = asks_for(fields, "include", "subtitles", "subtitles")};
  const bool verbose = wanted.format == "verbose_json";
  if (wanted.words && !verbose) {
    refuse({400, "invalid_value", "timestamp_granularities"}, "word times need the response_format verbose_json");
  }
  if (wanted.stream && (wanted.format == "srt" || wanted.format == "vtt")) {
    refuse({400, "invalid_value", "stream"}, "the response_format {} cannot be streamed", wanted.format);
  }
  wanted.lemonade_shape = verbose && !request.path.starts_with("/v1/");
  return wanted;
}

TranscribeOptions read_options(const Fields& fields, const Wanted& wanted, bool translate) {
  for (const char* name : {"known_speaker_names", "known_speaker_references"}) {
    if (fields.has(name))
      refuse({400, "invalid_value", name}, "'{}' is not supported: speakers are told apart by channel or track", name);
  }
  TranscribeOptions options{.translate = translate,
                            .word_timestamps = wanted.words || wanted.lemonade_shape || wanted.subtitles};
  options.language = fields.text("language").value_or(joined(fields.list("languages"), ","));
  options.diarize = wanted.format == "diarized_json" || fields.flag("diarize").value_or(false);
  options.prompt = fields.text("prompt").value_or("");
  options.names = fields.list("keywords");
  options.temperature = fields.number("temperature", 0, 1).value_or(0);
  options.beam_size = fields.integer("beam_size", 1, speech::kMaxBeams).value_or(1);
  return options;
}

Json diarized_segment(const Segment& segment, std::size_t index) {
  return {{"type", "transcript.text.segment"},
          {"id", std::format("seg_{}", index)},
          {"start", segment.start},
          {"end", segment.end},
          {"text", segment.text},
          {"speaker", segment.speaker}};
}

Json json_body(const Transcript& transcript, const Wanted& wanted) {
  Json body = {{"text", transcript.text}};
  speech::add_match(transcript, body);
  if (wanted.format == "verbose_json") {
    body = wanted.lemonade_shape ? whisper_server_json(transcript)
                                 : speech::verbose_json(transcript, {.words = wanted.words});
    if (transcript.translated) body["language"] = "english";
  }
  if (wanted.format == "diarized_json") {
    body.update({{"task", transcript.translated ? "translate" : "transcribe"},
                 {"duration", transcript.duration},
                 {"segments", Json::array()}});
    for (const Segment& segment : transcript.segments)
      body["segments"].push_back(diarized_segment(segment, body["segments"].size()));
  }
  if (!transcript.notes.empty()) body["notes"] = transcript.notes;
  if (wanted.subtitles) body["subtitles"] = readable_subtitles(transcript);
  return body;
}

HttpResponse whole_reply(const Transcript& transcript, const Wanted& wanted) {
  if (wanted.format == "text") return {200, kPlainText, plain_text(transcript)};
  if (wanted.format == "srt" || wanted.format == "vtt") return {200, kPlainText, subtitles(transcript, wanted.format)};
  Json body = json_body(transcript, wanted);
  body["usage"] = {{"type", "duration"}, {"seconds", std::llround(std::ceil(transcript.duration))}};
  return json_reply(body);
}

void stream_events(UploadJob& job, const Wanted& wanted, const EventSender& send) {
  double reached = 0;
  const auto send_text = without_leading_space([&](const std::string& text) {
    send("", {{"type", "transcript.text.delta"}, {"delta", text}, {"end", reached}});
  });
  std::size_t count = 0;
  const Transcript transcript = job.run([&](const Segment& segment) {
    reached = segment.end;
    send_text(segment.text);
    if (wanted.format == "diarized_json") send("", diarized_segment(segment, count++));
  });
  Json done = {{"type", "transcript.text.done"}};
  done.update(json_body(transcript, wanted));
  send("", done);
}

HttpResponse transcribe(Core& core, HttpRequest& request, bool translate) {
  const auto job = std::make_shared<UploadJob>(core, request);
  const Fields& fields = job->fields();
  const Wanted wanted = read_wanted(fields, request);
  job->prepare(core.catalog.find(fields.text("model").value_or("")), read_options(fields, wanted, translate));
  if (!wanted.stream) return whole_reply(job->run(), wanted);
  return event_reply(request.record, ErrorShape::envelope,
                     [job, wanted](const EventSender& send) { stream_events(*job, wanted, send); });
}

/// All languages that any model knows, or those of the one that the request names.
HttpResponse list_languages(const Core& core, const HttpRequest& request) {
  std::optional<speech::RecognizerTraits> traits;
  if (const std::string name = request.parameter("model"); !name.empty()) {
    const Model model = core.catalog.find(name);
    if (!model.may_be(hub::ModelKind::speech)) refuse_kind(model, hub::ModelKind::speech);
    traits = core.models.speech_traits(model);
  }
  Json body = {{"object", "list"}, {"data", Json::array()}};
  for (const auto& [code, name] : speech::languages()) {
    if (!traits || std::ranges::count(traits->languages, code) > 0)
      body["data"].push_back({{"code", code}, {"name", name}});
  }
  if (traits) body["translates"] = traits->translates;
  return json_reply(body);
}

}  // namespace

void add_openai_audio_routes(Router& router, Core& core) {
  const auto route = [&core](bool translate) {
    return [&core, translate](HttpRequest& request) { return transcribe(core, request, translate); };
  };
  router.add_versioned({"POST", "/audio/transcriptions", route(false)});
  router.add_versioned({"POST", "/audio/translations", route(true)});
  router.add_versioned(
      {"GET", "/audio/languages", [&core](HttpRequest& request) { return list_languages(core, request); }});
}

}  // namespace hearth::serve
