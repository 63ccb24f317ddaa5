// whisper.cpp's server: /inference and /load.

#include "serve/routes.h"
#include "serve/transcript_reply.h"
#include "serve/upload_job.h"
#include "speech/recording/text_edit.h"

namespace hearth::serve {
namespace {

constexpr int kMaxInteger = std::numeric_limits<int>::max();

/// The model that /load last chose. It is for /inference alone, so that one client cannot switch another protocol's.
class ChosenModel {
 public:
  std::optional<Model> get() const {
    const std::scoped_lock lock(mutex_);
    return model_;
  }
  void set(Model model) {
    const std::scoped_lock lock(mutex_);
    model_ = std::move(model);
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Model> model_;
};

void read_search(const Fields& fields, TranscribeOptions& options) {
  const auto read = [&](const char* name, float& value, double min, double max) {
    value = fields.number(name, min, max).value_or(value);
  };
  read("temperature", options.temperature, 0, 1);
  read("temperature_inc", options.temperature_increment, 0, 1);
  read("logprob_thold", options.logprob_threshold, -1e9, 1e9);
  read("no_speech_thold", options.no_speech_threshold, -1e9, 1e9);
  options.beam_size = std::max(1, fields.integer("beam_size", -1, speech::kMaxBeams).value_or(1));
  options.best_of = std::max(1, fields.integer("best_of", -1, speech::kMaxBeams).value_or(1));
  for (const char* name : {"suppress_non_speech", "suppress_nst"}) {
    options.suppress_non_speech = fields.flag(name).value_or(options.suppress_non_speech);
  }
}

TranscribeOptions read_options(const Fields& fields) {
  if (fields.flag("tinydiarize") == true)
    refuse({400, "invalid_value", "tinydiarize"}, "'tinydiarize' is not supported");
  TranscribeOptions options;
  options.diarize = fields.flag("diarize").value_or(false);
  options.detect_language_only = fields.flag("detect_language").value_or(false);
  options.language = options.detect_language_only ? "auto" : fields.text("language").value_or("");
  options.translate = fields.flag("translate").value_or(false);
  options.segment_timestamps = !fields.flag("no_timestamps").value_or(false);
  options.offset = fields.integer("offset_t", 0, kMaxInteger).value_or(0) / 1000.0;
  options.duration = fields.integer("duration", 0, kMaxInteger).value_or(0) / 1000.0;
  options.prompt = fields.text("prompt").value_or("");
  options.carry_prompt = fields.flag("carry_initial_prompt").value_or(false);
  if (fields.flag("vad") == false) options.windowing = Windowing::sequential;
  if (const int context = fields.integer("max_context", -1, kMaxInteger).value_or(-1); context >= 0) {
    options.max_context = std::min(context, options.max_context);
  }
  read_search(fields, options);
  return options;
}

std::string segment_lines(const Transcript& transcript) {
  std::string text;
  for (const Segment& segment : transcript.segments) text += segment.text + '\n';
  return text;
}

/// whisper-server numbers speakers from 0. It has them in a field of JSON, as voices in VTT, and in the text of the
/// rest.
Transcript with_numbered_speakers(Transcript transcript, const std::string& format) {
  for (Segment& segment : transcript.segments) {
    if (segment.speaker.empty()) continue;
    const std::string number = std::to_string(std::exchange(segment.speaker, {})[0] - 'A');
    if (format == "verbose_json" || format == "vtt") {
      segment.speaker = (format == "vtt" ? "Speaker" : "") + number;
    } else {
      speech::replace_text(segment, 0, 0, std::format("(speaker {})", number));
    }
  }
  return transcript;
}

HttpResponse inference(Core& core, HttpRequest& request, const Model& model) {
  UploadJob job(core, request);
  const Fields& fields = job.fields();
  const std::string format = fields.text("response_format").value_or("json");
  const speech::CueLayout layout{.max_line_length = fields.integer("max_len", 0, kMaxInteger).value_or(0),
                                 .keep_words_whole = fields.flag("split_on_word").value_or(false)};
  TranscribeOptions options = read_options(fields);
  options.word_timestamps =
      fields.flag("token_timestamps").value_or(format == "verbose_json" || layout.max_line_length > 0);
  job.prepare(model, options);
  const Transcript transcript = with_numbered_speakers(job.run(), format);

  if (format == "text") return {200, kPlainText, segment_lines(transcript)};
  if (format == "srt") return {200, "application/x-subrip", subtitles(transcript, format, layout)};
  if (format == "vtt") return {200, "text/vtt; charset=utf-8", subtitles(transcript, format, layout)};
  Json body = format == "verbose_json" ? whisper_server_json(transcript) : Json::object();
  body["text"] = segment_lines(transcript);
  speech::add_match(transcript, body);
  if (!transcript.notes.empty()) body["notes"] = transcript.notes;
  return json_reply(body);
}

HttpResponse choose_model(Core& core, HttpRequest& request, ChosenModel& chosen) try {
  const Model model = core.catalog.find(read_form(request, 0).fields.required_text("model"));
  request.record.model = model.name;
  core.models.acquire(model, request.has_left())->recognizer();
  chosen.set(model);
  return {200, kPlainText, "Load was successful!"};
} catch (Refusal& refusal) {
  if (refusal.fault.status == 404 || refusal.fault.status == 422) refusal.fault.status = 400;
  throw;
}

}  // namespace

void add_whisper_server_routes(Router& router, Core& core) {
  const auto chosen = std::make_shared<ChosenModel>();
  router.add({"POST", "/inference",
              [&core, chosen](HttpRequest& request) {
                return inference(core, request, chosen->get().value_or(core.catalog.find("")));
              },
              ErrorShape::bare});
  router.add({"POST", "/load", [&core, chosen](HttpRequest& request) { return choose_model(core, request, *chosen); },
              ErrorShape::bare});
}

}  // namespace hearth::serve
