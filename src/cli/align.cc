#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/notes.h"
#include "cli/output_file.h"
#include "cli/progress_bar.h"
#include "cli/transcribe_flags.h"
#include "commands/folding.h"
#include "formats/text_file.h"
#include "speech/code_points.h"
#include "speech/recording/file_transcription.h"
#include "speech/script/script_timing.h"

namespace hearth::cli {
namespace {

/// Some 200 hours of speech.
constexpr std::size_t kMaxScriptBytes = 10'000'000;

struct AlignFlags {
  std::string audio;
  std::string script;
  ModelFlags model;
  TranscribeOptions options{.word_timestamps = true};
  OutputFlags output;
  bool keeps_lines = false;
  bool quiet = false;
};

std::string read_script(const AlignFlags& flags) {
  const std::string script = formats::read_text(flags.script == "-" ? "/dev/stdin" : flags.script, kMaxScriptBytes);
  if (commands::fold(script).empty()) fail<OptionError>("{}: has no words", flags.script);
  if (script.find(" --> ") != std::string::npos)
    fail<OptionError>("{}: has the times of subtitles: give only the words that are spoken", flags.script);
  return script;
}

Transcript hear_for_alignment(const AlignFlags& flags) {
  media::AudioFile file(flags.audio);
  const auto recognizer = flags.model.load_recognizer(flags.quiet);
  ProgressBar bar;
  TranscribeOptions options = flags.options;
  options.on_progress = [&](const Progress& progress) {
    if (!flags.quiet && progress.seconds_total > 0)
      bar.update(flags.audio, progress.seconds_done / *progress.seconds_total, "");
  };
  return speech::transcribe_file(*recognizer, file, options, WorkClass::batch);
}

void report_missing(const AlignFlags& flags, const speech::MissingPassage& passage) {
  constexpr std::size_t kShownCharacters = 70;
  const std::u32string text = speech::to_code_points(passage.text);
  print_note(std::format("{}:{}: not in the audio, at {:.1f} s: {}{}", flags.script, passage.line, passage.time,
                         speech::to_utf8(text.substr(0, kShownCharacters)),
                         text.size() > kShownCharacters ? "..." : ""));
}

std::string aligned_document(const Transcript& transcript, const speech::TimedScript& timed, speech::Format format,
                             bool keeps_lines) {
  if (format != speech::Format::json && format != speech::Format::jsonl)
    return speech::format_transcript(transcript, format, {.layout = {.is_readable = !keeps_lines}});
  nlohmann::ordered_json object = speech::verbose_json(transcript, {.words = true});
  object["missing"] = nlohmann::ordered_json::array();
  for (const auto& [line, text, time] : timed.missing)
    object["missing"].push_back({{"line", line}, {"text", text}, {"time", time}});
  return object.dump(format == speech::Format::json ? 2 : -1) + '\n';
}

void align_script(AlignFlags flags) {
  // Plain text would only repeat the script.
  if (main_format(flags.output) == speech::Format::text) {
    if (flags.output.format || flags.output.file.ends_with(".txt"))
      fail<OptionError>("plain text has no times: choose another format");
    flags.output.format = speech::Format::srt;
  }
  const speech::Format format = main_format(flags.output);
  const OutputFlags checked{.format = speech::Format::json, .file = flags.output.file};
  OutputFile output(plan_outputs({{flags.audio}, {flags.script}}, checked).shared.value_or(Destination()).path);
  const std::string script = read_script(flags);

  Transcript transcript = hear_for_alignment(flags);
  for (const std::string& note : transcript.notes) print_note(std::format("{}: {}", flags.audio, note));
  speech::TimedScript timed = speech::time_script(script, transcript.segments);
  if (timed.agreement == 0) fail("{}: none of it was heard in {}", flags.script, flags.audio);
  for (const speech::MissingPassage& passage : timed.missing) report_missing(flags, passage);
  transcript.segments = std::move(timed.segments);
  transcript.text.clear();
  for (const Segment& segment : transcript.segments) transcript.text += segment.text;
  transcript.text = trim(transcript.text);
  output.write(aligned_document(transcript, timed, format, flags.keeps_lines));
  output.commit();
}

}  // namespace

void add_align(CLI::App& app) {
  const auto flags = std::make_shared<AlignFlags>();
  CLI::App* command = app.add_subcommand("align", "Time a known script against its recording");
  command->add_option("AUDIO", flags->audio, "An audio or video file; - is standard input")->required()->type_name("");
  command->add_option("TEXT", flags->script, "What is said, as plain text")->required()->type_name("");
  add_audio_flags(*command, flags->options);
  add_format_flags(*command, flags->output);
  command->get_option("--format")->description("By default srt, or what the extension of -o says");
  command->add_flag("--raw-segments", flags->keeps_lines, "Make a cue of each line of the script, however long");
  command->add_flag("-q,--quiet", flags->quiet, "Show no progress");
  add_model_flags(*command, flags->model);
  command->callback([flags] { align_script(*flags); });
}

}  // namespace hearth::cli
