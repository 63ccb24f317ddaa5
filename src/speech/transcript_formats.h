#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "hearth/transcript.h"
#include "speech/subtitles/cues.h"

namespace hearth::speech {

enum class Format { text, json, jsonl, srt, vtt, csv, lrc };

struct FormatName {
  Format format;
  std::string_view name;
  std::string_view extension;
};

constexpr std::array<FormatName, 7> kFormatNames = {{
    {Format::text, "text", ".txt"},
    {Format::json, "json", ".json"},
    {Format::jsonl, "jsonl", ".jsonl"},
    {Format::srt, "srt", ".srt"},
    {Format::vtt, "vtt", ".vtt"},
    {Format::csv, "csv", ".csv"},
    {Format::lrc, "lrc", ".lrc"},
}};

struct FormatOptions {
  /// For all but JSON. Only SRT and VTT put several lines in a cue.
  CueLayout layout;
  /// Whether JSON has "words".
  bool words = false;
  /// Becomes "file" in JSON, and a first column in CSV. Any bytes will do.
  std::optional<std::string> file;
  /// Whether CSV has a column for them.
  bool speakers = false;
};

/// Adds "match", and a command's "intent", unless no sentences were in use.
void add_match(Match match, const std::string& intent, nlohmann::ordered_json& object);
void add_match(const Transcript& transcript, nlohmann::ordered_json& object);

/// OpenAI's object of that name.
nlohmann::ordered_json verbose_json(const Transcript& transcript, const FormatOptions& options);

/// A whole document in valid UTF-8. JSON is verbose_json(), and JSON Lines is the same on one line.
std::string format_transcript(const Transcript& transcript, Format format, const FormatOptions& options = {});

}  // namespace hearth::speech
