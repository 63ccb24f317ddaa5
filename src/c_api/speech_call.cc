#include "c_api/speech_call.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace hearth::c_api {
namespace {

std::string_view match_name(Match match) {
  constexpr std::array<std::string_view, 4> kNames = {"none", "command", "free_text", "ambiguous"};
  return kNames.at(static_cast<std::size_t>(match));
}

Json segment_json(const Segment& segment) {
  Json words = Json::array();
  for (const Word& word : segment.words)
    words.push_back({{"text", word.text}, {"start", word.start}, {"end", word.end}, {"probability", word.probability}});
  return {{"text", segment.text},
          {"start", segment.start},
          {"end", segment.end},
          {"words", std::move(words)},
          {"tokens", segment.tokens},
          {"seek", segment.seek},
          {"temperature", segment.temperature},
          {"avg_logprob", segment.avg_logprob},
          {"compression_ratio", segment.compression_ratio},
          {"no_speech_prob", segment.no_speech_prob},
          {"match", match_name(segment.match)},
          {"intent", segment.intent},
          {"language", segment.language},
          {"speaker", segment.speaker}};
}

}  // namespace

TranscribeOptions read_transcribe_options(Options& given, const hearth_commands* commands, const Events& events) {
  constexpr std::array<std::string_view, 3> kWindowings = {"speech", "sequential", "full"};
  TranscribeOptions options;
  given.read("language", options.language);
  given.read("translate", options.translate);
  given.read("detect_language_only", options.detect_language_only);
  given.choose("windowing", options.windowing, kWindowings);
  given.read("word_timestamps", options.word_timestamps);
  given.read("segment_timestamps", options.segment_timestamps);
  given.read("offset", options.offset);
  given.read("duration", options.duration);
  given.read("prompt", options.prompt);
  given.read("carry_prompt", options.carry_prompt);
  given.read("max_context", options.max_context);
  given.read("beam_size", options.beam_size);
  given.read("best_of", options.best_of);
  given.read("temperature", options.temperature);
  given.read("temperature_increment", options.temperature_increment);
  given.read("compression_ratio_threshold", options.compression_ratio_threshold);
  given.read("logprob_threshold", options.logprob_threshold);
  given.read("no_speech_threshold", options.no_speech_threshold);
  given.read("suppress_non_speech", options.suppress_non_speech);
  given.read("seed", options.seed);
  given.read("names", options.names);
  given.read("track", options.track);
  given.read("channel", options.channel);
  given.read("diarize", options.diarize);
  if (commands != nullptr) options.commands = commands->commands;
  options.should_cancel = events.should_cancel();
  options.on_segment = [events](const Segment& segment) { events.send("segment", segment_json(segment)); };
  options.on_progress = [events](const Progress& progress) {
    events.send("progress", {{"seconds_done", progress.seconds_done},
                             {"seconds_total", progress.seconds_total ? Json(*progress.seconds_total) : Json()}});
  };
  return options;
}

Json to_json(const Transcript& transcript) {
  Json segments = Json::array();
  for (const Segment& segment : transcript.segments) segments.push_back(segment_json(segment));
  return {{"text", transcript.text},
          {"language", transcript.language},
          {"language_probability", transcript.language_probability},
          {"translated", transcript.translated},
          {"duration", transcript.duration},
          {"segments", std::move(segments)},
          {"windows", transcript.windows},
          {"redone_windows", transcript.redone_windows},
          {"match", match_name(transcript.match)},
          {"notes", transcript.notes}};
}

std::span<const float> samples_at(const float* samples, std::size_t count) {
  const std::span<const float> all(count > 0 ? required(samples, "samples") : samples, count);
  const auto odd = std::ranges::find_if_not(all, [](float sample) { return std::isfinite(sample); });
  if (odd != all.end()) fail("sample {} is {}", odd - all.begin(), *odd);
  return all;
}

media::OpenFile borrow_file(int descriptor, const char* name) {
  FileDescriptor copy(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!copy) fail_errno(required(name, "name"), "read");
  return {std::move(copy), required(name, "name")};
}

}  // namespace hearth::c_api
