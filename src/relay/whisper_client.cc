#include "relay/whisper_client.h"

#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "formats/json_file.h"
#include "relay/loopback.h"
#include "speech/languages.h"

namespace hearth::relay {
namespace {

std::map<std::string, std::string> form_of(const TranscribeOptions& options, std::string_view language) {
  const auto text = [](const auto& value) { return std::format("{}", value); };
  return {{"response_format", "verbose_json"},
          {"language", text(language)},
          {"detect_language", text(options.detect_language_only)},
          // Language probabilities would cost a second run of the encoder.
          {"no_language_probabilities", "true"},
          {"translate", text(options.translate)},
          {"prompt", options.prompt},
          {"carry_initial_prompt", text(options.carry_prompt)},
          {"max_context", text(options.max_context)},
          {"beam_size", text(options.beam_size)},
          {"best_of", text(options.best_of)},
          {"temperature", text(options.temperature)},
          {"temperature_inc", text(options.temperature_increment)},
          {"logprob_thold", text(options.logprob_threshold)},
          {"no_speech_thold", text(options.no_speech_threshold)},
          {"suppress_nst", text(options.suppress_non_speech)},
          {"no_timestamps", text(!options.segment_timestamps)},
          // By default whisper-server cuts segments at 60 characters.
          {"max_len", "100000"}};
}

/// Reads a verbose_json reply, in which any time may be absent.
struct ReplyReader {
  const TranscribeOptions& options;
  double duration;

  double time(const nlohmann::json& item, const char* key, double absent) const {
    return options.offset + std::clamp(formats::value_or(item, key, absent), 0.0, duration);
  }

  /// What whisper-server calls "words" are tokens, which this joins.
  std::vector<Word> words(const nlohmann::json& segment) const {
    std::vector<Word> joined;
    int tokens = 0;
    for (const nlohmann::json& token : formats::member(segment, "words")) {
      const std::string text = token.at("word");
      if (joined.empty() || text.starts_with(' ')) {
        joined.push_back({.start = time(token, "start", 0)});
        tokens = 0;
      }
      Word& word = joined.back();
      word.text += text;
      word.end = std::max(word.start, time(token, "end", duration));
      word.probability +=
          (formats::value_or(token, "probability", 0.F) - word.probability) / static_cast<float>(++tokens);
    }
    return joined;
  }

  Transcript transcript(const nlohmann::json& reply) const {
    const std::optional<int> language = speech::find_language(formats::value_or<std::string>(reply, "language", ""));
    Transcript result{.language = std::string(language ? speech::languages()[*language].code : ""),
                      .translated = options.translate,
                      .duration = duration};
    for (const nlohmann::json& segment : formats::member(reply, "segments")) {
      result.segments.push_back({.text = segment.at("text"),
                                 .start = time(segment, "start", 0),
                                 .end = time(segment, "end", duration),
                                 .words = options.word_timestamps ? words(segment) : std::vector<Word>(),
                                 .tokens = formats::value_or(segment, "tokens", std::vector<int>()),
                                 .temperature = formats::value_or(segment, "temperature", 0.F),
                                 .avg_logprob = formats::value_or(segment, "avg_logprob", 0.F),
                                 .no_speech_prob = formats::value_or(segment, "no_speech_prob", 0.F),
                                 .language = result.language});
      result.text += result.segments.back().text;
    }
    result.text = trim(result.text);
    return result;
  }
};

}  // namespace

Transcript request_transcript(int port, const WavFile& audio, const TranscribeOptions& options,
                              std::string_view language) try {
  // Only a child that hangs takes this long.
  LoopbackRequest request(port, "/inference", std::chrono::seconds(600 + 20 * static_cast<long>(audio.seconds())));
  request.set_form(form_of(options, language), audio.path());
  const auto [status, body] = request.send(options.should_cancel);
  if (status != 200) fail<ChildError>("whisper-server gave no transcript (status {}): {:.300}", status, body);
  const nlohmann::json reply = nlohmann::json::parse(body);
  if (reply.contains("error")) fail<ChildError>("whisper-server gave no transcript: {:.300}", body);
  return ReplyReader{options, audio.seconds()}.transcript(reply);
} catch (const nlohmann::json::exception& error) {
  fail<ChildError>("whisper-server's answer is not as expected: {}", error.what());
}

}  // namespace hearth::relay
