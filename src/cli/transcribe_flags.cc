#include "cli/transcribe_flags.h"

#include <algorithm>
#include <limits>
#include <map>

#include "base/fail.h"
#include "cli/whisper_cli_flags.h"
#include "speech/languages.h"

namespace hearth::cli {
namespace {

using speech::Format;

CLI::Validator at_least(int lowest) { return CLI::Range(lowest, std::numeric_limits<int>::max()).description(""); }

CLI::Validator not_empty() {
  return {[](const std::string& value) { return value.empty() ? "cannot be empty" : ""; }, ""};
}

/// A bare number is milliseconds, as for whisper-cli.
void add_time(CLI::App& command, const std::string& names, double& seconds, const std::string& help) {
  const std::map<std::string, double> units = {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};
  command.add_option_function<double>(
             names, [&seconds](double time) { seconds = time / 1000; }, help)
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->type_name("TIME");
}

void add_input_flags(CLI::App& command, TranscribeFlags& flags) {
  command.add_option("FILE,-f,--file", flags.inputs, "Audio or video files, or folders of them; - is standard input")
      ->take_all()
      ->type_name("");

  command.option_defaults()->group("Input");
  command.add_option("--input-list", flags.input_list, "More files, one to a line; - is standard input")
      ->check(not_empty())
      ->type_name("FILE");
  TranscribeOptions& options = flags.options;
  add_audio_flags(command, options);
  command.add_flag("--list-tracks", flags.lists_tracks, "Print each file's audio tracks and stop");
  command.add_flag("--diarize", options.diarize, "Label speakers, who each have a channel or a track");
  command.add_flag("--live", flags.live, "Transcribe raw 16 kHz mono s16le from standard input as it arrives");
  command.add_flag("--detect-language", options.detect_language_only, "Print the language and stop");
  command.add_flag("--translate", options.translate, "Translate into English");
  add_time(command, "--offset,--offset-t", options.offset, "Skip this much: milliseconds, or 90s, 5m, 1.5h");
  add_time(command, "-d,--duration", options.duration, "Transcribe only this much, in the same units");
  command.add_option("--prompt", options.prompt, "Text that the recording follows, to steer spelling and style");
  command.add_flag("--carry-initial-prompt", options.carry_prompt, "Put the prompt before every window");
}

void add_decoding_flags(CLI::App& command, TranscribeOptions& options) {
  command.option_defaults()->group("Decoding");
  const auto add_number = [&](const std::string& names, auto& value, const std::string& help) {
    command.add_option(names, value, help)->capture_default_str();
  };
  CLI::Option* full = command.add_flag_callback(
      "--full-window", [&options] { options.windowing = Windowing::full; },
      "Do exactly as openai-whisper does: --sequential, with every window encoded at 30 s");
  CLI::Option* sequential = command.add_flag_callback(
      "--sequential,--no-vad",
      [&options, full] { options.windowing = *full ? Windowing::full : Windowing::sequential; },
      "Hear all of the audio in order, each window with the text before it");
  command.add_flag("--vad", "Transcribe only the speech, cut at pauses (the default)")->excludes(full, sequential);
  add_number("--beam-size", options.beam_size, "1 is greedy search; 16 at most");
  add_number("--best-of", options.best_of, "Samples drawn at each temperature above 0; 16 at most");
  add_number("--temperature", options.temperature, "From 0 to 1");
  add_number("--temperature-inc", options.temperature_increment, "Decode a doubtful window again this much hotter");
  command.add_flag_callback(
      "--no-fallback", [&options] { options.temperature_increment = 0; }, "Never decode a window again");
  add_number("--compression-ratio-thold", options.compression_ratio_threshold, "Text that compresses more is doubtful");
  add_number("--logprob-thold", options.logprob_threshold, "A lower mean log-probability is doubtful");
  add_number("--no-speech-thold", options.no_speech_threshold,
             "Skip a doubtful window that is this likely to be silent");
  // whisper-cli takes -1, or any large number, for all that fits.
  const auto set_context = [&options, max = options.max_context](int tokens) {
    options.max_context = tokens == -1 ? max : std::min(tokens, max);
  };
  command
      .add_option_function<int>("--max-context", set_context,
                                "Tokens of earlier text that a window sees, with --sequential")
      ->default_str(std::to_string(options.max_context));
  command.add_flag("--suppress-nst,!--no-suppress-nst", options.suppress_non_speech,
                   "Ban sound effects and speaker tags (the default), or allow them");
  command.add_flag_callback(
      "--no-timestamps", [&options] { options.segment_timestamps = false; }, "Make each window one segment");
  add_number("--seed", options.seed, "For sampling at temperatures above 0");
}

void add_output_flags(CLI::App& command, TranscribeFlags& flags) {
  command.option_defaults()->group("Output");
  OutputFlags& output = flags.output;
  add_format_flags(command, output);
  CLI::Option* file = command.get_option("--output");
  CLI::Option* folder =
      command.add_option("--output-dir", output.folder, "Write one file for each input into this folder")
          ->check(not_empty())
          ->type_name("FOLDER")
          ->excludes(file);
  command.add_flag("--skip-existing,!--overwrite", flags.skips_finished,
                   "Leave out an input whose own files exist (the default for a folder or a list), or do it again");
  command.add_flag("--word-timestamps", flags.options.word_timestamps, "Find each word's times, which JSON lists");
  CLI::Option* length =
      command.add_option("--max-len", flags.layout.max_line_length, "Characters in a line; 1 gives a word to a line")
          ->check(at_least(0));
  command.add_flag("--raw-segments", flags.raw_segments, "Make a cue of each of the model's segments, however long")
      ->excludes(length);
  command.add_option("--max-lines", flags.layout.max_lines, "Lines in a cue of SRT or VTT")
      ->check(at_least(1))
      ->capture_default_str()
      ->needs(length);
  command.add_flag("--split-on-word", flags.layout.keep_words_whole, "Never cut a word that is longer than a line");
  command.add_flag("-q,--quiet,--no-prints", flags.quiet, "Show no progress");
  command.add_flag("--timings", flags.timings, "Print a line of JSON to standard error with each file's time");
  command.add_flag("--print-progress", flags.print_progress, "Show progress even without a terminal");

  command.option_defaults()->group("Output beside each input, as whisper-cli writes it");
  for (const speech::FormatName& format : speech::kFormatNames) {
    if (format.format == Format::jsonl) continue;
    command.add_flag_callback(
        std::format("--output-{}", format.extension.substr(1)),
        [&output, format] { output.beside_input.insert(format.format); },
        std::format("Write FILE{}", format.extension));
  }
  const auto add_full_json = [&flags] {
    flags.output.beside_input.insert(Format::json);
    flags.options.word_timestamps = true;
  };
  command.add_flag_callback("--output-json-full", add_full_json, "Write FILE.json with word times");
  command.add_option("--output-file", output.bases, "Add the extension to this instead of FILE; once for each input")
      ->allow_extra_args(false)
      ->take_all()
      ->check(not_empty())
      ->type_name("BASE")
      ->excludes(file, folder);
}

}  // namespace

void add_audio_flags(CLI::App& command, TranscribeOptions& options) {
  const auto set_language = [&options](const std::string& given) {
    options.language = CLI::detail::to_lower(given) == "auto" ? "auto" : given;
    for (const std::string& language : speech::listed_languages(options.language)) {
      if (!speech::find_language(language))
        fail<OptionError>("unknown language '{}': give a code such as de, a name such as German, or auto", language);
    }
  };
  command
      .add_option_function<std::string>("-l,--language", set_language,
                                        "A code or an English name; de,fr chooses among these")
      ->default_str("auto");
  command.add_option("--track", options.track, "A number from 1, or a language tag")->check(not_empty());
  command.add_option("--channel", options.channel, "A number from 1; by default all are mixed")->check(at_least(1));
}

void add_format_flags(CLI::App& command, OutputFlags& output) {
  std::map<std::string, Format> formats;
  for (const speech::FormatName& format : speech::kFormatNames) formats.emplace(format.name, format.format);
  const auto set_format = [&output, formats](const std::string& name) { output.format = formats.at(name); };
  command.add_option_function<std::string>("--format", set_format, "By default text, or what the extension of -o says")
      ->check(CLI::IsMember(formats));
  command.add_option("-o,--output", output.file, "Write to this file instead of standard output")
      ->check(not_empty())
      ->type_name("FILE");
}

void add_transcribe_flags(CLI::App& command, TranscribeFlags& flags) {
  // A script's own defaults can then be overridden by what its user appends.
  command.option_defaults()->take_last();
  add_input_flags(command, flags);
  add_model_flags(command, flags.model);
  add_phrase_flags(command, flags.phrases);
  // What follows a name is a file.
  command.get_option("--name")->allow_extra_args(false);
  add_decoding_flags(command, flags.options);
  add_output_flags(command, flags);
  command.footer(whisper_cli_flags_help());
}

}  // namespace hearth::cli
