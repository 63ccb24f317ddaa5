#include "speech/whisper/whisper.h"

#include <algorithm>
#include <set>

#include "formats/valid_utf8.h"

namespace hearth::speech {
namespace {

/// Scans the vocabulary rather than encoding each symbol, which would build the encoder's tables at every start.
std::vector<int> find_non_speech_tokens(const formats::Tokenizer& tokenizer, int text_tokens) {
  // clang-format off
  const std::set<std::string_view> symbols = {
      "\"", "#", "(", ")", "*", "+", "/", ":", ";", "<", "=", ">", "@", "[", "\\", "]", "^", "_", "`", "{", "|", "}",
      "~", "「", "」", "『", "』", "<<", ">>", "<<<", ">>>", "--", "---", "-(", "-[", "('", "(\"", "((", "))", "(((",
      ")))", "[[", "]]", "{{", "}}", "♪♪", "♪♪♪"};
  // clang-format on
  // A note may take several tokens. Banning the first, its longest prefix in the vocabulary, bans it.
  std::vector<std::pair<std::string, int>> notes;
  for (const std::string note : {"♩", "♪", "♫", "♬", "♭", "♮", "♯"})
    notes.insert(notes.end(), {{note, 0}, {" " + note, 0}});

  std::vector<int> tokens;
  for (int token = 0; token < text_tokens; ++token) {
    const std::string_view bytes = tokenizer.bytes(token);
    if (symbols.contains(bytes.substr(bytes.starts_with(' ') ? 1 : 0)) || bytes == " -" || bytes == " '") {
      tokens.push_back(token);
    }
    if (bytes.find('\xE2') > 1) continue;
    for (auto& [note, first] : notes) {
      if (note.starts_with(bytes) && bytes.size() >= tokenizer.bytes(first).size()) first = token;
    }
  }
  for (const auto& [note, first] : notes) tokens.push_back(first);
  return tokens;
}

}  // namespace

Whisper::Whisper(const formats::WhisperCheckpoint& checkpoint, std::unique_ptr<graph::Program> loaded, Mapping surveyed,
                 bool with_aligner)
    : config(checkpoint.config),
      tokenizer(checkpoint.tokenizer),
      special(config.vocabulary_size),
      non_speech_tokens(find_non_speech_tokens(tokenizer, special.end_of_text)),
      program(std::move(loaded)),
      survey_bytes(std::move(surveyed)),
      padding(survey_bytes.data(), config.width),
      has_aligner(with_aligner) {}

std::string Whisper::text_of(std::span<const int> tokens) const {
  std::string bytes;
  for (const int token : tokens) {
    if (special.is_text(token)) bytes += tokenizer.bytes(token);
  }
  return formats::valid_utf8(bytes);
}

std::vector<int> Whisper::start_sequence(int language, bool translate) const {
  if (!special.multilingual) return {special.start};
  return {special.start, special.first_language + language, translate ? special.translate : special.transcribe};
}

}  // namespace hearth::speech
