#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>

#include "base/fail.h"
#include "cli/commands.h"
#include "cli/live.h"
#include "cli/notes.h"
#include "cli/output_plan.h"
#include "cli/progress_bar.h"
#include "cli/track_list.h"
#include "cli/transcribe_flags.h"
#include "cli/transcript_writer.h"
#include "speech/option_check.h"
#include "speech/recording/file_transcription.h"

namespace hearth::cli {
namespace {

std::string minutes_and_seconds(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  return std::format("{}:{:02}", whole / 60, whole % 60);
}

class TranscribeCommand {
 public:
  explicit TranscribeCommand(TranscribeFlags flags) : flags_(std::move(flags)) {}

  /// Returns whether every input was done.
  bool run() {
    const std::vector<Input> inputs = gather_inputs(flags_.inputs, flags_.input_list);
    const OutputPlan plan = plan_outputs(inputs, flags_.output);
    if (inputs.size() > 1) work_class_ = WorkClass::batch;
    create_output_folder({});
    if (plan.shared) shared_.emplace(open_writer(*plan.shared, inputs.size() > 1));
    std::size_t skipped = 0;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (is_finished(inputs[index], plan.own[index])) {
        ++skipped;
      } else {
        process(inputs[index], plan.own[index]);
      }
    }
    if (shared_) shared_->finish();
    if (skipped > 0 && !flags_.quiet)
      print_note(std::format("{} of {} were done already; --overwrite does them again", skipped, inputs.size()));
    return !failed_;
  }

 private:
  void create_output_folder(const std::filesystem::path& within) const {
    if (flags_.output.folder.empty()) return;
    const std::filesystem::path folder =
        within.empty() ? flags_.output.folder : (flags_.output.folder / within).string();
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) fail("{}: cannot create: {}", folder.string(), error.message());
  }

  /// Outputs are written atomically, so one that exists is whole. No input is skipped if all share one output.
  bool is_finished(const Input& input, const std::vector<Destination>& destinations) const {
    const auto exists = [](const Destination& destination) {
      std::error_code unreadable;
      return std::filesystem::is_regular_file(destination.path, unreadable);
    };
    return flags_.skips_finished.value_or(input.is_from_archive) && !shared_ &&
           std::ranges::all_of(destinations, exists);
  }

  TranscriptWriter open_writer(const Destination& destination, bool several) const {
    return {destination,
            {flags_.layout, flags_.options.word_timestamps, flags_.options.detect_language_only, several,
             flags_.options.diarize}};
  }

  /// What would fail for every input, such as the model or the shared output, is thrown and ends the run.
  void process(const Input& given, const std::vector<Destination>& destinations) {
    const std::string& input = given.path;
    std::vector<TranscriptWriter> writers;
    const bool ready = attempt([&] {
      // A mistyped name should not start a download.
      if (input != "-" && ::access(input.c_str(), R_OK) != 0) fail_errno(input, "open");
      create_output_folder(given.name.parent_path());
      for (const Destination& destination : destinations) writers.push_back(open_writer(destination, false));
    });
    if (!ready) return;
    if (!recognizer_) recognizer_ = flags_.model.load_recognizer(flags_.quiet);

    Transcript transcript;
    if (!attempt([&] { transcript = transcribe(input); })) return;
    if (shared_) shared_->add(input, transcript);
    for (TranscriptWriter& writer : writers) {
      attempt([&] {
        writer.add(input, transcript);
        writer.finish();
      });
    }
  }

  bool attempt(const auto& step) {
    try {
      step();
      return true;
    } catch (const OptionError&) {
      throw;
    } catch (const Error& error) {
      print_note(error.what());
      failed_ = true;
      return false;
    }
  }

  Transcript transcribe(const std::string& input) {
    ProgressBar bar;
    TranscribeOptions options = flags_.options;
    options.word_timestamps = flags_.model.options.word_timestamps;
    options.on_progress = [&](const Progress& progress) { show(input, progress, bar); };
    options.on_segment = [&](const Segment& segment) {
      bar.clear();
      if (shared_) shared_->preview(input, segment);
    };
    const auto start = std::chrono::steady_clock::now();
    media::AudioFile file(input);
    Transcript transcript = speech::transcribe_file(*recognizer_, file, options, work_class_);
    bar.clear();
    for (const std::string& remark : speech::unused_options(options, transcript.language)) {
      if (remarks_.insert(remark).second) print_note("warning: " + remark);
    }
    if (options.detect_language_only && transcript.language.empty()) {
      fail("{}: no speech to tell the language from", input);
    }
    for (const std::string& note : transcript.notes) print_note(std::format("{}: {}", file.name(), note));
    if (flags_.timings) {
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      std::cerr << std::format(
          "{{\"seconds\": {:.4f}, \"audio_seconds\": {:.2f}, \"windows\": {}, \"redone_windows\": {}}}\n", time.count(),
          transcript.duration, transcript.windows, transcript.redone_windows);
    }
    return transcript;
  }

  void show(const std::string& input, const Progress& progress, ProgressBar& bar) const {
    std::string detail = minutes_and_seconds(progress.seconds_done);
    std::optional<double> fraction;
    if (progress.seconds_total > 0) {
      detail += " of " + minutes_and_seconds(*progress.seconds_total);
      fraction = progress.seconds_done / *progress.seconds_total;
    }
    if (flags_.print_progress && ::isatty(STDERR_FILENO) == 0) {
      std::cerr << std::format("{}: {}\n", printable(input), detail);
    } else if (flags_.print_progress || !flags_.quiet) {
      bar.update(input, fraction, detail);
    }
  }

  TranscribeFlags flags_;
  std::optional<TranscriptWriter> shared_;
  std::unique_ptr<speech::Recognizer> recognizer_;
  WorkClass work_class_ = WorkClass::interactive;
  /// Each is printed once.
  std::set<std::string> remarks_;
  bool failed_ = false;
};

}  // namespace

void add_transcribe(CLI::App& app) {
  const auto flags = std::make_shared<TranscribeFlags>();
  CLI::App* command =
      app.add_subcommand("transcribe", "Turn the speech in audio or video files into text or subtitles");
  add_transcribe_flags(*command, *flags);
  command->callback([flags, command] {
    if (flags->lists_tracks) return list_tracks(gather_inputs(flags->inputs, flags->input_list));
    // Long segments are split at their words' times.
    if (flags->layout.max_line_length > 0) flags->options.word_timestamps = true;
    flags->layout.is_readable = !flags->raw_segments && command->count("--max-len") == 0;
    flags->model.options.word_timestamps = flags->options.word_timestamps || flags->options.diarize ||
                                           (flags->layout.is_readable && writes_subtitles(flags->output));
    flags->options.names = flags->phrases.read_names();
    home_assistant::CommandSource source(flags->phrases.commands, flags->options.language, print_note);
    source.fetch_once();
    flags->options.commands = source.current();
    if (flags->live) return transcribe_live(*flags);
    if (!TranscribeCommand(*flags).run()) throw CLI::RuntimeError(1);
  });
}

}  // namespace hearth::cli
