#include "serve/openai/realtime_settings.h"

#include <cmath>

namespace hearth::serve {
namespace {

using Coding = media::PcmFormat::Coding;
using Dialect = RealtimeSettings::Dialect;

constexpr int kOpenAiRate = 24000;
constexpr int kLongestPauseMs = 30'000;

media::PcmFormat format_named(const std::string& name, int rate) {
  if (name == "audio/pcm" || name == "pcm16") return {.rate = rate};
  return {
      .rate = 8000, .width = 1, .coding = name == "audio/pcmu" || name == "g711_ulaw" ? Coding::mu_law : Coding::a_law};
}

void read_transcription(const Fields& fields, RealtimeSettings& settings) {
  settings.model = fields.text("model").value_or(settings.model);
  settings.language = fields.text("language").value_or(settings.language);
  settings.prompt = fields.text("prompt").value_or(settings.prompt);
  if (fields.has("keywords")) settings.keywords = fields.list("keywords");
}

void read_turns(const Fields& parent, RealtimeSettings& settings) {
  if (parent.is_null("turn_detection")) settings.turns.reset();
  if (!parent.has("turn_detection")) return;
  const Fields fields = parent.object("turn_detection");
  fields.choice("type", {"server_vad"});
  speech::TurnRules rules = settings.turns.value_or(*RealtimeSettings::defaults(settings.dialect).turns);
  float& threshold = settings.dialect == Dialect::openai ? rules.min_probability : rules.min_rms;
  threshold = fields.number("threshold", 0, 1).value_or(threshold);
  rules.prefix_ms = fields.integer("prefix_padding_ms", 0, kLongestPauseMs).value_or(rules.prefix_ms);
  rules.silence_ms = fields.integer("silence_duration_ms", 0, kLongestPauseMs).value_or(rules.silence_ms);
  settings.turns = rules;
}

void read_audio_input(const Fields& input, RealtimeSettings& settings) {
  if (input.has("format")) {
    const Fields format = input.object("format");
    const int rate = format.integer("rate", media::kMinPcmRate, media::kMaxPcmRate).value_or(kOpenAiRate);
    settings.format = format_named(format.choice("type", {"audio/pcm", "audio/pcmu", "audio/pcma"}), rate);
  }
  read_transcription(input.object("transcription"), settings);
  read_turns(input, settings);
}

/// OpenAI's older shape.
void read_flat_session(const Fields& session, RealtimeSettings& settings) {
  if (session.has("input_audio_format")) {
    settings.format =
        format_named(session.choice("input_audio_format", {"pcm16", "g711_ulaw", "g711_alaw"}), kOpenAiRate);
  }
  read_transcription(session.object("input_audio_transcription"), settings);
  read_turns(session, settings);
}

}  // namespace

RealtimeSettings RealtimeSettings::defaults(Dialect dialect) {
  if (dialect == Dialect::openai)
    return {.dialect = dialect, .format = {.rate = kOpenAiRate}, .turns = speech::TurnRules{}};
  return {.turns = speech::TurnRules{.min_probability = 0, .min_rms = 0.01F, .prefix_ms = 250, .silence_ms = 800}};
}

RealtimeSettings RealtimeSettings::updated(const Fields& event) const {
  const Fields session = event.object("session");
  const Fields audio = session.object("audio");
  const bool older_shape = event.text("type") == "transcription_session.update";
  RealtimeSettings next = *this;
  if (dialect == Dialect::lemonade && (audio.has("input") || older_shape)) {
    next = defaults(Dialect::openai);
    next.model = model;
  }
  read_transcription(session, next);
  if (next.dialect == Dialect::lemonade) {
    read_turns(session, next);
  } else {
    read_flat_session(session, next);
    read_audio_input(audio.object("input"), next);
  }
  return next;
}

Json RealtimeSettings::describe(const std::string& id) const {
  Json detection;
  if (turns) {
    const double threshold = dialect == Dialect::openai ? turns->min_probability : turns->min_rms;
    detection = {{"type", "server_vad"},
                 {"threshold", std::round(threshold * 1e6) / 1e6},
                 {"prefix_padding_ms", turns->prefix_ms},
                 {"silence_duration_ms", turns->silence_ms}};
  }
  Json session = {
      {"id", id}, {"object", "realtime.transcription_session"}, {"type", "transcription"}, {"model", model}};
  if (dialect == Dialect::lemonade) {
    session["turn_detection"] = detection;
    return session;
  }
  Json coding = {{"type", format.coding == Coding::mu_law ? "audio/pcmu" : "audio/pcma"}};
  if (format.coding == Coding::linear) coding = {{"type", "audio/pcm"}, {"rate", format.rate}};
  session["audio"]["input"] = {{"format", coding},
                               {"transcription", {{"model", model}, {"language", language}, {"prompt", prompt}}},
                               {"turn_detection", detection}};
  return session;
}

}  // namespace hearth::serve
