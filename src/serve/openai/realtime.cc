// The realtime transcription WebSocket, in OpenAI's dialect and Lemonade's.

#include "media/base64.h"
#include "serve/openai/realtime_settings.h"
#include "serve/routes.h"
#include "serve/utterance.h"
#include "speech/languages.h"
#include "speech/transcript_formats.h"

namespace hearth::serve {
namespace {

using Dialect = RealtimeSettings::Dialect;

std::string new_id(std::string_view kind) {
  static std::atomic<std::uint64_t> count = 0;
  return std::format("{}_{}", kind, ++count);
}

class RealtimeSession {
 public:
  RealtimeSession(Core& core, HttpRequest& request, const WebSocket& socket, RealtimeSettings settings)
      : core_(core), request_(request), socket_(socket), settings_(std::move(settings)) {
    restart_detector();
  }

  void run() {
    send("session.created", {{"session", settings_.describe(id_)}});
    while (true) {
      request_.connection.set_between_requests(!turn_);
      const std::optional<std::string> message = socket_.receive();
      if (!message) return;
      Json cause;
      try {
        const Fields event = Fields::parse(*message, "the event");
        cause = event.text("event_id") ? Json(*event.text("event_id")) : Json();
        handle(event);
      } catch (const Cancelled&) {
        throw;
      } catch (const std::exception& error) {
        Json details = error_object(Refusal::from(error));
        details["event_id"] = cause;
        send("error", {{"error", details}});
      }
    }
  }

 private:
  struct Turn {
    std::string item = new_id("item");
    std::string text;
    /// Null once it has failed: the rest of its audio is then dropped.
    std::unique_ptr<Utterance> utterance;
  };

  void send(std::string_view type, const Json& details = Json::object()) {
    Json event = {{"type", type}, {"event_id", new_id("event")}};
    event.update(details);
    socket_.send(to_text(event));
  }

  void send_transcription(std::string_view kind, Json details) {
    details.update({{"item_id", turn_->item}, {"content_index", 0}});
    send(std::format("conversation.item.input_audio_transcription.{}", kind), details);
  }

  void handle(const Fields& event) {
    const std::string type = event.required_text("type");
    if (type == "input_audio_buffer.append") return append(event);
    if (type == "input_audio_buffer.commit") return commit();
    if (type == "input_audio_buffer.clear") return clear();
    if (type == "session.update" || type == "transcription_session.update") return update(event, type + 'd');
    refuse({400, "invalid_value", "type"}, "the event '{}' is not supported: this session only transcribes", type);
  }

  void update(const Fields& event, const std::string& answer) {
    RealtimeSettings next = settings_.updated(event);
    core_.catalog.find(next.model);
    speech::check_language(next.language);
    const bool rules_changed = next.turns != settings_.turns;
    settings_ = std::move(next);
    if (rules_changed) restart_detector();
    send(answer, {{"session", settings_.describe(id_)}});
  }

  void restart_detector() {
    detector_.reset();
    if (settings_.turns) detector_.emplace(api::voice_activity_model(), *settings_.turns);
    detector_start_ms_ = samples_ * 1000 / media::kSampleRate;
  }

  void append(const Fields& event) {
    if (!event.has("audio")) refuse({400, "missing_required_parameter", "audio"}, "'audio' is missing");
    const std::optional<std::string> bytes = media::decode_base64(*event.text("audio"));
    if (!bytes) refuse({400, "invalid_value", "audio"}, "'audio' is not base64");
    decoder_.decode_in_pieces(*bytes, settings_.format, [this](std::span<const float> samples) { hear(samples); });
  }

  void hear(std::span<const float> samples) {
    samples_ += std::ssize(samples);
    if (!detector_) return samples.empty() ? void() : add_to_turn(samples);
    for (const speech::TurnPiece& piece : detector_->push(samples)) {
      if (!turn_) turn_.emplace();
      const auto mark = [&](std::string_view type, const char* key, std::int64_t time) {
        send(type, {{key, detector_start_ms_ + time}, {"item_id", turn_->item}});
      };
      if (piece.start_ms) {
        mark("input_audio_buffer.speech_started", "audio_start_ms", *piece.start_ms);
        if (!turn_->utterance) start_utterance();
      }
      add_to_turn(piece.samples);
      if (!piece.end_ms) continue;
      mark("input_audio_buffer.speech_stopped", "audio_end_ms", *piece.end_ms);
      end_turn();
    }
  }

  /// A failure belongs to the turn, and the session goes on.
  void within_turn(const std::function<void()>& work) try { work(); } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    turn_->utterance.reset();
    const Json details = {{"error", error_object(Refusal::from(error))}};
    settings_.dialect == Dialect::openai ? send_transcription("failed", details) : send("error", details);
  }

  void start_utterance() {
    const auto on_text = [this](const std::string& text) {
      turn_->text += text;
      send_transcription("delta", {{"delta", settings_.dialect == Dialect::openai ? text : turn_->text}});
    };
    within_turn([&] {
      const TranscribeOptions options{.language = settings_.language,
                                      .prompt = settings_.prompt,
                                      .should_cancel = request_.has_left(),
                                      .names = settings_.keywords};
      turn_->utterance =
          std::make_unique<Utterance>(core_, core_.catalog.find(settings_.model), options, request_.record, on_text);
    });
  }

  void add_to_turn(std::span<const float> samples) {
    if (!turn_) {
      turn_.emplace();
      start_utterance();
    }
    if (turn_->utterance) within_turn([&] { turn_->utterance->push(samples); });
  }

  void end_turn() {
    send("input_audio_buffer.committed", {{"item_id", turn_->item}, {"previous_item_id", last_item_}});
    last_item_ = turn_->item;
    if (turn_->utterance) {
      within_turn([&] {
        const Transcript transcript = turn_->utterance->finish();
        Json result = {{"transcript", transcript.text},
                       {"usage", {{"type", "duration"}, {"seconds", transcript.duration}}}};
        speech::add_match(transcript, result);
        send_transcription("completed", result);
      });
    }
    turn_.reset();
  }

  void commit() {
    hear(decoder_.flush());
    const std::vector<float> held = detector_ ? detector_->take_held() : std::vector<float>();
    restart_detector();
    // Lemonade's clients end with a commit whatever is left, and wait for its transcript.
    if (!turn_ && held.empty() && settings_.dialect == Dialect::openai) {
      refuse({400, "input_audio_buffer_commit_empty"}, "there is no audio to commit");
    }
    add_to_turn(held);
    end_turn();
  }

  void clear() {
    decoder_.flush();
    turn_.reset();
    restart_detector();
    send("input_audio_buffer.cleared");
  }

  Core& core_;
  HttpRequest& request_;
  const WebSocket& socket_;
  RealtimeSettings settings_;
  std::string id_ = new_id("sess");
  media::PcmDecoder decoder_;
  std::int64_t samples_ = 0;
  std::optional<speech::TurnDetector> detector_;
  std::int64_t detector_start_ms_ = 0;
  std::optional<Turn> turn_;
  Json last_item_;
};

HttpResponse open_session(Core& core, HttpRequest& request) {
  if (!request.wants_websocket) refuse({426, "upgrade_required"}, "this route is a WebSocket");
  auto settings = RealtimeSettings::defaults(request.parameter("intent").empty() ? Dialect::lemonade : Dialect::openai);
  settings.model = core.catalog.find(request.parameter("model")).name;
  return {.status = 101, .websocket = [&core, &request, settings](const WebSocket& socket) {
            RealtimeSession(core, request, socket, settings).run();
          }};
}

}  // namespace

void add_realtime_routes(Router& router, Core& core) {
  const Route route{"GET", "/realtime", [&core](HttpRequest& request) { return open_session(core, request); }};
  router.add(route);
  router.add_versioned(route);
}

}  // namespace hearth::serve
