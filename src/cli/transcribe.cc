#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>

#include "base/fail.h"
#include "cli/commands.h"
#include "cli/live.h"
#include "cli/output_plan.h"
#include "cli/progress_bar.h"
#include "cli/transcribe_flags.h"
#include "cli/transcript_writer.h"
#include "hearth/speech_model.h"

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
    const OutputPlan plan = plan_outputs(flags_.inputs, flags_.output);
    create_output_folder();
    if (plan.shared) shared_.emplace(open_writer(*plan.shared, flags_.inputs.size() > 1));
    for (std::size_t index = 0; index < flags_.inputs.size(); ++index) process(flags_.inputs[index], plan.own[index]);
    if (shared_) shared_->finish();
    return !failed_;
  }

 private:
  void create_output_folder() const {
    std::error_code error;
    if (!flags_.output.folder.empty()) std::filesystem::create_directories(flags_.output.folder, error);
    if (error) fail("{}: cannot create: {}", flags_.output.folder, error.message());
  }

  TranscriptWriter open_writer(const Destination& destination, bool several) const {
    return {destination, {flags_.layout, flags_.options.word_timestamps, flags_.options.detect_language_only, several}};
  }

  /// What would fail for every input, such as the model or the shared output, is thrown and ends the run.
  void process(const std::string& input, const std::vector<Destination>& destinations) {
    std::vector<TranscriptWriter> writers;
    const bool ready = attempt([&] {
      // A mistyped name should not start a download.
      if (input != "-" && ::access(input.c_str(), R_OK) != 0) fail_errno(input, "open");
      for (const Destination& destination : destinations) writers.push_back(open_writer(destination, false));
    });
    if (!ready) return;
    if (!model_) model_ = flags_.model.load_speech_model(flags_.quiet);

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
      std::cerr << std::format("hearth: {}\n", error.what());
      failed_ = true;
      return false;
    }
  }

  Transcript transcribe(const std::string& input) {
    ProgressBar bar;
    TranscribeOptions options = flags_.options;
    options.on_progress = [&](const Progress& progress) { show(input, progress, bar); };
    options.on_segment = [&](const Segment& segment) {
      bar.clear();
      if (shared_) shared_->preview(input, segment);
    };
    const auto start = std::chrono::steady_clock::now();
    Transcript transcript = model_->transcribe_file(input, options);
    bar.clear();
    if (options.detect_language_only && transcript.language.empty()) {
      fail("{}: no speech to tell the language from", input);
    }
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
      std::cerr << std::format("{}: {}\n", input, detail);
    } else if (flags_.print_progress || !flags_.quiet) {
      bar.update(input, fraction, detail);
    }
  }

  TranscribeFlags flags_;
  std::optional<TranscriptWriter> shared_;
  std::optional<SpeechModel> model_;
  bool failed_ = false;
};

}  // namespace

void add_transcribe(CLI::App& app) {
  const auto flags = std::make_shared<TranscribeFlags>();
  CLI::App* command =
      app.add_subcommand("transcribe", "Turn the speech in audio or video files into text or subtitles");
  add_transcribe_flags(*command, *flags);
  command->callback([flags] {
    // Long segments are split at their words' times.
    if (flags->layout.max_line_length > 0) flags->options.word_timestamps = true;
    flags->model.options.word_timestamps = flags->options.word_timestamps;
    if (flags->live) return transcribe_live(*flags);
    if (!TranscribeCommand(*flags).run()) throw CLI::RuntimeError(1);
  });
}

}  // namespace hearth::cli
