#include "speech/transcript_formats.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace hearth::speech {
namespace {

using nlohmann::json;
using ::testing::EndsWith;
using ::testing::HasSubstr;

Transcript greeting() {
  return {.text = "Grüß dich. Ja.",
          .language = "de",
          .language_probability = 0.9F,
          .duration = 62,
          .segments = {{" Grüß dich.",
                        0,
                        1.5,
                        {{" Grüß", 0, 0.7, 0.8F}, {" dich.", 0.7, 1.5, 0.6F}},
                        {1, 2},
                        0,
                        0.2F,
                        -0.3F,
                        1.1F,
                        0.01F},
                       {" Ja.", 61.02, 62, {{" Ja.", 61.02, 62, 1}}, {3}, 6000}}};
}

std::string saying(const std::string& text, Format format, double start = 0, double end = 1) {
  return format_transcript({.segments = {{text, start, end}}}, format);
}

TEST(TranscriptFormats, TextAndSubtitles) {
  EXPECT_EQ(format_transcript(greeting(), Format::text), "Grüß dich.\nJa.\n");
  EXPECT_EQ(format_transcript(greeting(), Format::srt, {{5, 2}}),
            "1\n00:00:00,000 --> 00:00:01,500\nGrüß\ndich.\n\n2\n00:01:01,020 --> 00:01:02,000\nJa.\n\n");
  EXPECT_EQ(format_transcript(greeting(), Format::vtt),
            "WEBVTT\n\n00:00:00.000 --> 00:00:01.500\nGrüß dich.\n\n00:01:01.020 --> 00:01:02.000\nJa.\n\n");
  EXPECT_EQ(format_transcript(greeting(), Format::csv), "start,end,text\n0,1500,\"Grüß dich.\"\n61020,62000,\"Ja.\"\n");
  EXPECT_EQ(format_transcript(greeting(), Format::lrc, {{5, 2}}),
            "[by:hearth]\n[00:00.00]Grüß\n[00:00.70]dich.\n[01:01.02]Ja.\n");
}

TEST(TranscriptFormats, JsonIsOpenAisVerboseObject) {
  const json expected = json::parse(R"({
    "task": "transcribe", "language": "german", "language_probability": 0.9, "duration": 62, "text": "Grüß dich. Ja.",
    "segments": [
      {"id": 0, "seek": 0, "start": 0, "end": 1.5, "text": " Grüß dich.", "tokens": [1, 2], "temperature": 0.2,
       "avg_logprob": -0.3, "compression_ratio": 1.1, "no_speech_prob": 0.01},
      {"id": 1, "seek": 6000, "start": 61.02, "end": 62, "text": " Ja.", "tokens": [3], "temperature": 0,
       "avg_logprob": 0, "compression_ratio": 0, "no_speech_prob": 0}],
    "words": [
      {"word": "Grüß", "start": 0, "end": 0.7, "probability": 0.8},
      {"word": "dich.", "start": 0.7, "end": 1.5, "probability": 0.6},
      {"word": "Ja.", "start": 61.02, "end": 62, "probability": 1}]})");
  EXPECT_EQ(json::parse(format_transcript(greeting(), Format::json, {.words = true})), expected);
  EXPECT_FALSE(json::parse(format_transcript(greeting(), Format::json)).contains("words"));
  EXPECT_EQ(json::parse(format_transcript({.translated = true}, Format::json))["task"], "translate");
}

TEST(TranscriptFormats, AnyFileNameFits) {
  const std::string line = format_transcript(greeting(), Format::jsonl, {.file = "caf\xE9\n.wav"});
  EXPECT_EQ(line.find('\n'), line.size() - 1);
  EXPECT_EQ(json::parse(line)["file"], "caf\uFFFD\n.wav");
  EXPECT_THAT(format_transcript(greeting(), Format::csv, {.file = "=\"caf\xE9\",\n"}),
              HasSubstr("file,start,end,text\n\"'=\"\"caf\uFFFD\"\",\n\",0,1500,"));
}

TEST(TranscriptFormats, SilenceIsAValidDocument) {
  EXPECT_EQ(format_transcript({}, Format::text), "");
  EXPECT_EQ(format_transcript({}, Format::vtt), "WEBVTT\n\n");
  const json object = json::parse(format_transcript({}, Format::json, {.words = true}));
  EXPECT_EQ(object["segments"], json::array());
  EXPECT_EQ(object["words"], json::array());
}

TEST(TranscriptFormats, TextStaysText) {
  EXPECT_THAT(saying("a ---> b\n\n2", Format::srt), EndsWith("000\na -> b 2\n\n"));
  EXPECT_THAT(saying("<b> --> R&D &lt;\n\nx", Format::vtt), EndsWith("000\n&lt;b&gt; --&gt; R&amp;D &amp;lt; x\n\n"));
  EXPECT_THAT(saying("say \"a,b\"\nc", Format::csv), EndsWith("\n0,1000,\"say \"\"a,b\"\" c\"\n"));
  for (const std::string mark : {"=", "+", "-", "@"}) {
    EXPECT_THAT(saying(" \t" + mark + "1", Format::csv), EndsWith(",\"'" + mark + "1\"\n"));
  }
  EXPECT_THAT(saying("[00:05.00]a\n[ti:b]", Format::lrc), EndsWith("\n[00:00.00](00:05.00)a (ti:b)\n"));
}

TEST(TranscriptFormats, TimesCarryAndOutgrowTheirDigits) {
  EXPECT_THAT(saying("a", Format::srt, 0.9995, 3599.9996), HasSubstr("00:00:01,000 --> 01:00:00,000"));
  EXPECT_THAT(saying("a", Format::vtt, 0.9994, 123 * 3600 + 61), HasSubstr("00:00:00.999 --> 123:01:01.000"));
  EXPECT_THAT(saying("a", Format::lrc, 5999.996, 6001), HasSubstr("[100:00.00]a"));
}

}  // namespace
}  // namespace hearth::speech
