// Hearth's own route for the page: subtitles from a transcript that a person has corrected.

#include <algorithm>

#include "base/text.h"
#include "serve/net/replies.h"
#include "serve/net/request_body.h"
#include "serve/routes.h"
#include "serve/transcript_reply.h"
#include "speech/script/script_timing.h"

namespace hearth::serve {
namespace {

/// A day of speech with its word times is about half of this.
constexpr std::uint64_t kMaxTranscriptBytes = 32 << 20;
constexpr std::size_t kMaxSegmentBytes = 10'000;
constexpr double kLatestTime = 1e9;

double required_time(const Fields& fields, const std::string& name, double earliest) {
  const std::optional<double> time = fields.number(name, 0, kLatestTime);
  if (!time) refuse({400, "missing_required_parameter", name}, "a segment or a word has no '{}'", name);
  return std::max(*time, earliest);
}

Segment read_corrected_segment(const Fields& fields) {
  Segment segment{.text = fields.text("text").value_or(""),
                  .start = required_time(fields, "start", 0),
                  .language = fields.text("language").value_or(""),
                  .speaker = fields.text("speaker").value_or("")};
  segment.end = required_time(fields, "end", segment.start);
  if (segment.speaker.size() > 4 ||
      !std::ranges::all_of(segment.speaker, [](unsigned char c) { return std::isalnum(c) != 0; }))
    refuse({400, "invalid_value", "speaker"}, "a speaker is up to 4 letters or digits");
  std::size_t heard_bytes = 0;
  for (const Fields& word : fields.objects("words")) {
    const double start = required_time(word, "start", segment.words.empty() ? 0 : segment.words.back().end);
    segment.words.push_back({word.text("word").value_or(""), start, required_time(word, "end", start),
                             static_cast<float>(word.number("probability", 0, 2).value_or(1))});
    heard_bytes += segment.words.back().text.size();
  }
  if (std::max(segment.text.size(), heard_bytes) > kMaxSegmentBytes)
    refuse({400, "invalid_value", "text"}, "a segment has more than {} bytes of text", kMaxSegmentBytes);
  speech::retime_corrected(segment);
  return segment;
}

HttpResponse lay_out_corrections(HttpRequest& request) {
  const Fields fields = read_json(request, kMaxTranscriptBytes);
  if (!fields.has("segments")) refuse({400, "missing_required_parameter", "segments"}, "the request has no 'segments'");
  Transcript transcript{.translated = fields.text("task") == "translate",
                        .duration = fields.number("duration", 0, kLatestTime).value_or(0)};
  for (const Fields& each : fields.objects("segments")) {
    transcript.segments.push_back(read_corrected_segment(each));
    transcript.text += transcript.segments.back().text;
  }
  transcript.text = with_single_spaces(transcript.text);
  Json body = {{"segments", whisper_server_json(transcript)["segments"]},
               {"subtitles", readable_subtitles(transcript)}};
  body["subtitles"]["txt"] = plain_text(transcript);
  return json_reply(body);
}

}  // namespace

void add_correction_routes(Router& router) { router.add_versioned({"POST", "/audio/subtitles", lay_out_corrections}); }

}  // namespace hearth::serve
