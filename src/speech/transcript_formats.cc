#include "speech/transcript_formats.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <format>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/text.h"
#include "formats/valid_utf8.h"
#include "speech/languages.h"
#include "speech/subtitles/readable_cues.h"

namespace hearth::speech {
namespace {

using Json = nlohmann::ordered_json;

std::int64_t milliseconds(double seconds) { return std::llround(std::max(seconds, 0.0) * 1000); }

std::string clock_time(double seconds, char decimal_mark) {
  const std::int64_t time = milliseconds(seconds);
  return std::format("{:02}:{:02}:{:02}{}{:03}", time / 3'600'000, time / 60'000 % 60, time / 1000 % 60, decimal_mark,
                     time % 1000);
}

std::vector<Cue> one_line_cues(const Transcript& transcript, CueLayout layout) {
  layout.max_lines = 1;
  return make_cues(transcript.segments, layout);
}

std::string labelled(const Cue& cue) { return (cue.speaker.empty() ? "" : cue.speaker + ": ") + cue.lines[0]; }

/// SRT has no voices, so there `labels_speakers` puts them into the text.
std::vector<Cue> subtitle_cues(const Transcript& transcript, const CueLayout& layout, bool labels_speakers) {
  if (layout.is_readable) return make_readable_cues(transcript, labels_speakers);
  std::vector<Cue> cues = make_cues(transcript.segments, layout);
  for (Cue& cue : cues) {
    if (labels_speakers && !cue.speaker.empty()) cue.lines[0].insert(0, std::format("[{}] ", cue.speaker));
  }
  return cues;
}

std::string to_text(const Transcript& transcript, const CueLayout& layout) {
  std::string text;
  for (const Cue& cue : one_line_cues(transcript, layout)) text += labelled(cue) + '\n';
  return text;
}

double json_time(double seconds) { return static_cast<double>(milliseconds(seconds)) / 1000; }

/// Keeps 0.2F from printing as 0.20000000298023224.
double json_number(float value) {
  const std::string digits = std::format("{}", value);
  double number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

std::string to_srt(const Transcript& transcript, const CueLayout& layout) {
  std::string text;
  int number = 0;
  for (Cue& cue : subtitle_cues(transcript, layout, /*labels_speakers=*/true)) {
    text += std::format("{}\n{} --> {}\n", ++number, clock_time(cue.start, ','), clock_time(cue.end, ','));
    for (std::string& line : cue.lines) {
      // SRT has no escapes, and players take a line with this arrow for the times of a new cue.
      while (line.find("-->") != std::string::npos) line = replaced(line, "-->", "->");
      text += line + '\n';
    }
    text += '\n';
  }
  return text;
}

std::string to_vtt(const Transcript& transcript, const CueLayout& layout) {
  std::string text = "WEBVTT\n\n";
  const auto escaped = [](const std::string& line) {
    return replaced(replaced(replaced(line, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
  };
  for (const Cue& cue : subtitle_cues(transcript, layout, /*labels_speakers=*/false)) {
    text += std::format("{} --> {}\n", clock_time(cue.start, '.'), clock_time(cue.end, '.'));
    if (!cue.speaker.empty()) text += std::format("<v {}>", escaped(cue.speaker));
    for (const std::string& line : cue.lines) text += escaped(line) + '\n';
    text += '\n';
  }
  return text;
}

std::string csv_field(const std::string& text) {
  // Spreadsheets run a field that starts like a formula, quoted or not.
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  return std::format("\"{}{}\"", is_formula ? "'" : "", replaced(text, "\"", "\"\""));
}

std::string to_csv(const Transcript& transcript, const FormatOptions& options) {
  std::string text =
      std::format("{}start,end,{}text\n", options.file ? "file," : "", options.speakers ? "speaker," : "");
  const std::string file = options.file ? csv_field(formats::valid_utf8(*options.file)) + ',' : "";
  for (const Cue& cue : one_line_cues(transcript, options.layout)) {
    text += std::format("{}{},{},{}{}\n", file, milliseconds(cue.start), milliseconds(cue.end),
                        options.speakers ? csv_field(cue.speaker) + ',' : "", csv_field(cue.lines[0]));
  }
  return text;
}

std::string to_lrc(const Transcript& transcript, const CueLayout& layout) {
  std::string text = "[by:hearth]\n";
  for (const Cue& cue : one_line_cues(transcript, layout)) {
    const std::int64_t time = (milliseconds(cue.start) + 5) / 10;
    // LRC has no escapes, and reads anything in square brackets as a tag.
    text += std::format("[{:02}:{:02}.{:02}]{}\n", time / 6000, time / 100 % 60, time % 100,
                        replaced(replaced(labelled(cue), "[", "("), "]", ")"));
  }
  return text;
}

}  // namespace

void add_match(Match match, const std::string& intent, Json& object) {
  constexpr std::array kNames = {"", "command", "free_text", "ambiguous"};
  if (match != Match::none) object["match"] = kNames.at(static_cast<std::size_t>(match));
  if (match == Match::command) object["intent"] = intent;
}

void add_match(const Transcript& transcript, Json& object) {
  add_match(transcript.match, transcript.segments.empty() ? "" : transcript.segments[0].intent, object);
}

Json verbose_json(const Transcript& transcript, const FormatOptions& options) {
  Json segments = Json::array();
  Json words = Json::array();
  for (const Segment& segment : transcript.segments) {
    segments.push_back({{"id", segments.size()},
                        {"seek", segment.seek},
                        {"start", json_time(segment.start)},
                        {"end", json_time(segment.end)},
                        {"text", segment.text},
                        {"tokens", segment.tokens},
                        {"temperature", json_number(segment.temperature)},
                        {"avg_logprob", json_number(segment.avg_logprob)},
                        {"compression_ratio", json_number(segment.compression_ratio)},
                        {"no_speech_prob", json_number(segment.no_speech_prob)}});
    if (!segment.language.empty()) segments.back()["language"] = segment.language;
    if (!segment.speaker.empty()) segments.back()["speaker"] = segment.speaker;
    add_match(segment.match, segment.intent, segments.back());
    for (const Word& word : segment.words) {
      words.push_back({{"word", trim(word.text)},
                       {"start", json_time(word.start)},
                       {"end", json_time(word.end)},
                       {"probability", json_number(word.probability)}});
      if (!segment.speaker.empty()) words.back()["speaker"] = segment.speaker;
    }
  }

  const std::optional<int> language = find_language(transcript.language);
  Json object;
  if (options.file) object["file"] = formats::valid_utf8(*options.file);
  object["task"] = transcript.translated ? "translate" : "transcribe";
  object["language"] = language ? languages()[*language].name : "";
  object["language_probability"] = json_number(transcript.language_probability);
  object["duration"] = json_time(transcript.duration);
  object["text"] = transcript.text;
  add_match(transcript, object);
  if (!transcript.notes.empty()) object["notes"] = transcript.notes;
  object["segments"] = std::move(segments);
  if (options.words) object["words"] = std::move(words);
  return object;
}

std::string format_transcript(const Transcript& transcript, Format format, const FormatOptions& options) {
  switch (format) {
    case Format::text:
      return to_text(transcript, options.layout);
    case Format::json:
      return verbose_json(transcript, options).dump(2) + '\n';
    case Format::jsonl:
      return verbose_json(transcript, options).dump() + '\n';
    case Format::srt:
      return to_srt(transcript, options.layout);
    case Format::vtt:
      return to_vtt(transcript, options.layout);
    case Format::csv:
      return to_csv(transcript, options);
    case Format::lrc:
      return to_lrc(transcript, options.layout);
  }
  fail("unknown transcript format {}", static_cast<int>(format));
}

}  // namespace hearth::speech
