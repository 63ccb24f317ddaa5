#include "cli/live.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "cli/notes.h"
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
  if (!segment.language.empty()) event["language"] = segment.language;
  speech::add_match(segment.match, segment.intent, event);
  for (const Word& word : segment.words)
    event["words"].push_back({{"word", word.text}, {"start", word.start}, {"end", word.end}});
  return event;
}

/// Whatever has arrived, without waiting for a buffer to fill. Empty at the end. While nothing comes, it calls `idle`
/// with the seconds for which nothing has.
std::string read_arrived(const std::function<void(double)>& idle) {
  constexpr int kIdleMilliseconds = 50;
  const auto start = std::chrono::steady_clock::now();
  for (pollfd input{STDIN_FILENO, POLLIN}; ::poll(&input, 1, kIdleMilliseconds) == 0;)
    idle(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  std::array<char, 32000> bytes{};
  const ssize_t count = ::read(STDIN_FILENO, bytes.data(), bytes.size());
  if (count < 0) fail_errno("standard input", "read");
  return {bytes.data(), static_cast<std::size_t>(count)};
}

void read_pcm(const std::function<void(std::span<const float>)>& take, const std::function<void(double)>& idle) {
  std::string bytes;
  for (std::string more; bytes.size() < media::kPcmProbeBytes && !(more = read_arrived(idle)).empty();) bytes += more;
  const auto [offset, format] = media::find_pcm_start(bytes, "standard input");
  media::PcmDecoder decoder;
  take(decoder.decode(std::string_view(bytes).substr(offset), format));
  while (!(bytes = read_arrived(idle)).empty()) take(decoder.decode(bytes, format));
  take(decoder.flush());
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
  bool has_text = false;
  const auto end_line = [&] {
    if (std::exchange(segment_ended, false) && std::exchange(line_is_open, false)) print("\n");
  };
  TranscribeOptions options = flags.options;
  options.on_segment = [&](const Segment& segment) {
    segment_ended = has_text = true;
    if (format == Format::jsonl) print(segment_event(segment).dump() + '\n');
  };
  const auto on_text = [&](const std::string& text) {
    if (format == Format::jsonl) return print(Json{{"type", "text"}, {"text", text}}.dump() + '\n');
    print(std::string_view(text).substr(!line_is_open && text.starts_with(' ') ? 1 : 0));
    line_is_open = true;
  };

  const auto recognizer = flags.model.load_recognizer(flags.quiet);
  for (const std::string& remark : speech::unused_options(options, options.language))
    print_note(std::format("warning: {}", remark));
  const auto stream = recognizer->listen(options, {.on_text = on_text, .keep_segments = false});
  read_pcm(
      [&](std::span<const float> samples) {
        stream->push(samples);
        end_line();
      },
      [&](double seconds) {
        stream->idle(seconds);
        end_line();
      });
  stream->finish();
  end_line();
  if (!has_text) std::cerr << "hearth: standard input: no text: no speech was heard in it\n";
}

}  // namespace hearth::cli
