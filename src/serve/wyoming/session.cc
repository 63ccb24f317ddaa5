#include "serve/wyoming/session.h"

#include "base/version.h"
#include "commands/builtin_sentences.h"
#include "media/pcm_decoder.h"
#include "serve/utterance.h"
#include "serve/wyoming/events.h"
#include "speech/languages.h"
#include "speech/transcript_formats.h"

namespace hearth::serve {
namespace {

/// Home Assistant offers a model only for the codes that it lists, and has some of its own, such as "nb" and "pt-BR".
std::vector<std::string> language_tags(const speech::RecognizerTraits& traits) {
  // Fine-tuning on one language makes a model forget the others.
  const std::vector known = traits.own_language.empty() ? traits.languages : std::vector{traits.own_language};
  std::vector<std::string> tags(known.begin(), known.end());
  // A model that is never told the language has no use for a region.
  if (!traits.detects_language) return tags;
  std::vector<std::string> others = {"fil", "jv"};
  std::ranges::copy(commands::builtin_languages(), std::back_inserter(others));
  for (const std::string& tag : others) {
    const std::optional<int> language = speech::find_language(tag);
    if (language && std::ranges::count(known, speech::languages()[*language].code) > 0 &&
        std::ranges::count(tags, tag) == 0) {
      tags.push_back(tag);
    }
  }
  return tags;
}

Json info(const Core& core) {
  // Home Assistant offers every listed model's languages, but then uses only the default model.
  const Model model = core.catalog.find("");
  const speech::RecognizerTraits traits = core.models.speech_traits(model);
  const Json described = {
      {"name", model.name}, {"description", model.name}, {"attribution", {{"name", traits.maker}, {"url", traits.url}}},
      {"installed", true},  {"version", kVersion},       {"languages", language_tags(traits)}};
  const Json program = {{"name", "hearth"},
                        {"description", std::format("{} speech to text", traits.family)},
                        {"attribution", {{"name", "Hearth"}, {"url", ""}}},
                        {"installed", true},
                        {"version", kVersion},
                        {"models", Json::array({described})},
                        {"supports_transcript_streaming", true},
                        {"requires_external_vad", true}};
  return {{"asr", Json::array({program})}};
}

media::PcmFormat read_format(const Fields& data, const media::PcmFormat& previous) {
  return {.rate = data.integer("rate", media::kMinPcmRate, media::kMaxPcmRate).value_or(previous.rate),
          .width = data.integer("width", 1, 4).value_or(previous.width),
          .channels = data.integer("channels", 1, media::kMaxPcmChannels).value_or(previous.channels)};
}

class WyomingSession {
 public:
  WyomingSession(Connection& connection, Core& core) : connection_(connection), core_(core) {}

  void run() {
    try {
      while (handle_next()) {
      }
    } catch (const std::exception& error) {
      const Refusal refusal = Refusal::from(error);
      start_record("wyoming (malformed)").fail(refusal);
      connection_.write(wyoming_error_bytes(refusal));
    }
    utterance_.reset();
    if (record_) core_.telemetry.add_request(*record_);
  }

 private:
  RequestRecord& start_record(const char* route) {
    if (!record_) record_ = {.peer = connection_.peer(), .route = route};
    return *record_;
  }

  void send(std::string_view type, const Json& data) {
    if (!connection_.write(wyoming_event_bytes(type, data))) throw Cancelled();
  }

  bool handle_next() {
    connection_.set_between_requests(!record_);
    const std::optional<WyomingEvent> event = read_wyoming_event(connection_);
    if (!event) {
      if (record_ && connection_.timed_out())
        refuse({408, "timeout"}, "the audio stopped arriving, with no audio-stop");
      if (record_) throw Cancelled();
      return false;
    }
    const auto& [type, data, payload] = *event;
    if (type == "describe") {
      send("info", info(core_));
      // Home Assistant asks every 30 s, which would bury all else in the log.
      core_.telemetry.count_request({.route = "wyoming describe"});
    } else if (type == "ping") {
      send("pong", data.has("text") ? Json{{"text", *data.text("text")}} : Json());
    } else if (type == "transcribe") {
      utterance_.reset();
      start_record("wyoming transcribe");
      request_ = data;
    } else if (type == "audio-start" || type == "audio-chunk") {
      hear(data, payload);
    } else if (type == "audio-stop") {
      finish();
      return false;
    }
    return true;
  }

  Utterance& utterance() {
    if (utterance_) return *utterance_;
    RequestRecord& record = start_record("wyoming transcribe");
    core_.commands.refresh();
    std::vector<std::string> names;
    for (const char* list : {"transcript_terms", "transcript_names"})
      std::ranges::copy(request_.list(list), std::back_inserter(names));
    // A client may close its sending side and still wait for the text.
    const TranscribeOptions options{.language = request_.text("language").value_or(""),
                                    .should_cancel = [this] { return connection_.is_broken(); },
                                    .names = std::move(names)};
    const auto on_text = [this](const std::string& text) { send("transcript-chunk", {{"text", text}}); };
    utterance_.emplace(core_, core_.catalog.find(request_.text("name").value_or("")), options, record, on_text);
    send("transcript-start", with_context(Json::object(), options.language));
    return *utterance_;
  }

  Json with_context(Json data, const std::string& language) const {
    if (!language.empty()) data["language"] = language;
    if (request_.has("context")) data["context"] = request_.raw("context");
    return data;
  }

  void hear(const Fields& data, std::string_view payload) {
    start_record("wyoming transcribe");
    format_ = read_format(data, format_);
    Utterance& listening = utterance();
    decoder_.decode_in_pieces(payload, format_, [&](std::span<const float> samples) { listening.push(samples); });
  }

  void finish() {
    utterance().push(decoder_.flush());
    const Transcript transcript = utterance().finish();
    Json result = with_context({{"text", transcript.text}}, transcript.language);
    speech::add_match(transcript, result);
    send("transcript", result);
    // Home Assistant may have hung up already, which is no failure.
    connection_.write(wyoming_event_bytes("transcript-stop", {}));
  }

  Connection& connection_;
  Core& core_;
  /// From the first event of a transcription on.
  std::optional<RequestRecord> record_;
  Fields request_;
  media::PcmFormat format_;
  media::PcmDecoder decoder_;
  std::optional<Utterance> utterance_;
};

}  // namespace

void serve_wyoming(Connection& connection, Core& core) { WyomingSession(connection, core).run(); }

std::string wyoming_error_bytes(const Refusal& refusal) {
  return wyoming_event_bytes("error", {{"text", refusal.what()}, {"code", refusal.fault.code}});
}

}  // namespace hearth::serve
