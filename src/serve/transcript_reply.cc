#include "serve/transcript_reply.h"

namespace hearth::serve {

Json whisper_server_json(const Transcript& transcript) {
  Json object = speech::verbose_json(transcript, {.words = true});
  std::size_t next_word = 0;
  for (std::size_t i = 0; i < transcript.segments.size(); ++i) {
    Json words = Json::array();
    for (const Word& word : transcript.segments[i].words) {
      words.push_back(object["words"][next_word++]);
      words.back()["word"] = word.text;
    }
    object["segments"][i]["words"] = std::move(words);
  }
  const Json language = object["language"];
  const Json probability = object["language_probability"];
  object["detected_language"] = language;
  object["detected_language_probability"] = probability;
  Json& probabilities = object["language_probabilities"] = Json::object();
  if (!transcript.language.empty()) probabilities[transcript.language] = probability;
  return object;
}

std::string subtitles(const Transcript& transcript, const std::string& format, const speech::CueLayout& layout) {
  return speech::format_transcript(transcript, format == "srt" ? speech::Format::srt : speech::Format::vtt, {layout});
}

Json readable_subtitles(const Transcript& transcript) {
  Json object;
  for (const char* format : {"srt", "vtt"}) object[format] = subtitles(transcript, format, {.is_readable = true});
  return object;
}

std::string plain_text(const Transcript& transcript) {
  const bool has_speakers = !transcript.segments.empty() && !transcript.segments[0].speaker.empty();
  return has_speakers ? speech::format_transcript(transcript, speech::Format::text) : transcript.text + '\n';
}

}  // namespace hearth::serve
