#include "cli/live.h"

#include <unistd.h>

#include <array>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "media/pcm_decoder.h"
#include "speech/option_check.h"

namespace hearth::cli {
namespace {

using Json = nlohmann::ordered_json;
using speech::Format;

void print(std::string_view text) {
  if (!(std::cout << text << std::flush)) fail_errno("standard output", "write");
}

Json segment_event(const Segment& segment) {
  Json event = {{"type", "segment"}, {"start", segment.start}, {"end", segment.end}, {"text", segment.text}};
  speech::add_match(segment.match, segment.intent, event);
  for (const Word& word : segment.words)
    event["words"].push_back({{"word", word.text}, {"start", word.start}, {"end", word.end}});
  return event;
}

/// Hands over whatever has arrived, without waiting for a buffer to fill.
template <typename Take>
void read_pcm(const Take& take) {
  std::array<char, 32000> bytes{};
  media::PcmDecoder decoder;
  while (const ssize_t count = ::read(STDIN_FILENO, bytes.data(), bytes.size())) {
    if (count < 0) fail_errno("standard input", "read");
    take(decoder.decode({bytes.data(), static_cast<std::size_t>(count)}));
  }
}

}  // namespace

void transcribe_live(const TranscribeFlags& flags) {
  const OutputFlags& output = flags.output;
  const Format format = output.format.value_or(Format::text);
  if (flags.inputs != std::vector<std::string>{"-"} || !flags.input_list.empty())
    fail<OptionError>("--live reads only standard input: give - as the file");
  if ((format != Format::text && format != Format::jsonl) || !output.file.empty() || !output.folder.empty() ||
      !output.beside_input.empty() || flags.layout.max_line_length > 0 || flags.options.detect_language_only) {
    fail<OptionError>("--live writes only plain text or jsonl, to standard output");
  }

  bool line_is_open = false;
  bool segment_ended = false;
  const auto end_line = [&] {
    if (std::exchange(segment_ended, false) && std::exchange(line_is_open, false)) print("\n");
  };
  TranscribeOptions options = flags.options;
  options.on_segment = [&](const Segment& segment) {
    segment_ended = true;
    if (format == Format::jsonl) print(segment_event(segment).dump() + '\n');
  };
  const auto on_text = [&](const std::string& text) {
    if (format == Format::jsonl) return print(Json{{"type", "text"}, {"text", text}}.dump() + '\n');
    print(std::string_view(text).substr(!line_is_open && text.starts_with(' ') ? 1 : 0));
    line_is_open = true;
  };

  const auto recognizer = flags.model.load_recognizer(flags.quiet);
  for (const std::string& remark : speech::unused_options(options, options.language))
    std::cerr << std::format("hearth: warning: {}\n", remark);
  const auto stream = recognizer->listen(options, {.on_text = on_text, .keep_segments = false});
  read_pcm([&](std::span<const float> samples) {
    stream->push(samples);
    end_line();
  });
  stream->finish();
  end_line();
}

}  // namespace hearth::cli
