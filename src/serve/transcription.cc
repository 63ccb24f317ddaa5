#include "serve/transcription.h"

#include "base/text.h"
#include "speech/languages.h"

namespace hearth::serve {

Transcription::Transcription(Core& core, const Model& model, TranscribeOptions options, RequestRecord& record,
                             const std::vector<std::string>& names)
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
  if (!names.empty()) {
    if (recognizer().traits().takes_prompt) {
      options_.prompt = prompt_with_names(options_.prompt, names);
    } else {
      record.note = "the model cannot favour names";
    }
  }
  recognizer().check(options_);
  const speech::PromptUse prompt = recognizer().prompt_use(options_);
  usage_.prompt_tokens = prompt.tokens;
  if (prompt.at_limit) record.note = std::format("only the prompt's last {} tokens count", prompt.tokens);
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

std::string prompt_with_names(const std::string& context, const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    if (!trim(name).empty()) list += (list.empty() ? "" : ", ") + trim(name);
  }
  return trim(list.empty() ? context : std::format("{} {}.", trim(context), list));
}

}  // namespace hearth::serve
