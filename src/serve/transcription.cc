#include "serve/transcription.h"

#include "base/text.h"
#include "speech/languages.h"
#include "speech/option_check.h"

namespace hearth::serve {

Transcription::Transcription(Core& core, const Model& model, TranscribeOptions options, RequestRecord& record)
    : core_(core), record_(record), options_(std::move(options)) {
  record.model = model.name;
  if (!model.may_be(hub::ModelKind::speech)) refuse_kind(model, hub::ModelKind::speech);
  std::string& language = options_.language;
  if (language.empty()) language = core.settings.language;
  // A language that no model knows is refused before any download.
  try {
    speech::check_language(language);
  } catch (const OptionError& error) {
    refuse({.code = "invalid_value", .param = "language"}, "{}", error.what());
  }
  engine_ = core.models.acquire(model, options_.should_cancel);
  options_.names.insert(options_.names.end(), core.settings.names.begin(), core.settings.names.end());
  options_.commands = core.commands.current();
  if (!recognizer().traits().is_guided) put_names_in_prompt();
  recognizer().check(options_);
  const speech::PromptUse prompt = recognizer().prompt_use(options_);
  usage_.prompt_tokens = prompt.tokens;
  if (prompt.at_limit) add_note(std::format("only the prompt's last {} tokens count", prompt.tokens));
}

void Transcription::add_note(const std::string& note) {
  if (record_.note.find(note) == std::string::npos) record_.note += (record_.note.empty() ? "" : "; ") + note;
}

/// The most that can be done for a model in another process.
void Transcription::put_names_in_prompt() {
  if (std::exchange(options_.commands, nullptr)) add_note("this back end cannot use the home or sentences");
  if (options_.names.empty()) return;
  options_.prompt = trim(std::format("{} {}.", trim(options_.prompt), joined(std::exchange(options_.names, {}), ", ")));
  add_note("this back end takes names only as a prompt");
}

TranscribeOptions Transcription::options(std::function<void(const Segment&)> on_segment) {
  TranscribeOptions counting = options_;
  counting.on_segment = [this, on_segment = std::move(on_segment)](const Segment& segment) {
    if (!first_text_) first_text_ = Clock::now();
    usage_.output_tokens += std::ssize(segment.tokens);
    if (on_segment) on_segment(segment);
  };
  return counting;
}

void Transcription::check_length(double seconds) const {
  const auto limit = core_.settings.max_audio.count();
  if (seconds > static_cast<double>(limit)) {
    refuse({413, "audio_too_long", "file"}, "the audio is longer than {} s, the server's --max-audio", limit);
  }
}

Transcript Transcription::finish(const std::function<Transcript()>& work) {
  const auto start = Clock::now();
  Transcript transcript = work();
  for (const std::string& remark : speech::unused_options(options_, transcript.language)) add_note(remark);
  for (const std::string& note : transcript.notes) add_note(note);
  if (transcript.match == Match::command) add_note("a command");
  if (transcript.match == Match::ambiguous) add_note("two commands were too close to call");
  usage_.seconds = seconds_since(start);
  usage_.first_text_seconds = std::max(0.0, usage_.seconds - seconds_since(first_text_.value_or(Clock::now())));
  usage_.audio_seconds = transcript.duration;
  usage_.windows = transcript.windows;
  usage_.redone_windows = transcript.redone_windows;
  record_.usage.audio_seconds += usage_.audio_seconds;
  record_.usage.seconds += usage_.seconds;
  core_.telemetry.add_usage(usage_);
  return transcript;
}

}  // namespace hearth::serve
