#pragma once

#include "serve/fields.h"
#include "speech/transcript_formats.h"

namespace hearth::serve {

/// OpenAI's verbose_json, and on top of it what whisper-server's has: words within segments, and the language found.
Json whisper_server_json(const Transcript& transcript);

/// `format` is "srt" or "vtt".
std::string subtitles(const Transcript& transcript, const std::string& format, const speech::CueLayout& layout = {});

/// {"srt", "vtt"}, with cues that keep subtitlers' limits.
Json readable_subtitles(const Transcript& transcript);

/// One line, or with speakers a line for each segment.
std::string plain_text(const Transcript& transcript);

constexpr const char* kPlainText = "text/plain; charset=utf-8";

}  // namespace hearth::serve
