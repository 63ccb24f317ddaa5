#include "serve/models/loaded_model.h"

#include <cmath>

#include "api/load_language_model.h"
#include "api/load_whisper.h"

namespace hearth::serve {
namespace {

/// Other devices compile on first use. The first command should not wait for that, nor be the one to find that it
/// fails.
void warm_up(api::SpeechEngine& engine) {
  speech::Window second{std::vector<float>(speech::kFramesPerSecond * engine.whisper.config.mel_bands), {}, 0};
  // Whatever it hears will do.
  const TranscribeOptions once{.compression_ratio_threshold = HUGE_VALF, .logprob_threshold = -HUGE_VALF};
  engine.scheduler.submit(std::move(second), once, speech::Scheduler::Priority::urgent).get({});
}

}  // namespace

LoadedModel::LoadedModel(Model model, const std::filesystem::path& path, const ModelOptions& options,
                         const std::function<void(std::uint64_t)>& make_room)
    : model_(std::move(model)) {
  if (model_.kind() == hub::ModelKind::speech) {
    const formats::WhisperCheckpoint checkpoint = formats::open_whisper_checkpoint(path);
    make_room(api::expected_memory(checkpoint, options.precision));
    speech_.emplace(api::load_whisper(checkpoint, options));
    if (options.device != "cpu") warm_up(*speech_);
  } else {
    const formats::LanguageCheckpoint checkpoint = formats::open_language_checkpoint(path);
    make_room(api::expected_memory(checkpoint, options));
    language_.emplace(api::load_language_model(checkpoint, options));
  }
}

const speech::SpecialTokens& LoadedModel::special_tokens() const {
  if (language_) refuse_kind(model_, hub::ModelKind::speech);
  return managed_ ? managed_->special() : speech_->whisper.special;
}

api::SpeechEngine& LoadedModel::speech() {
  if (!speech_) refuse_kind(model_, hub::ModelKind::speech);
  return *speech_;
}

text::Engine& LoadedModel::language() {
  if (!language_) refuse_kind(model_, hub::ModelKind::language);
  return *language_;
}

ModelTraits LoadedModel::traits() const {
  if (language_) return {.context_length = language_->model().context_length};
  const speech::SpecialTokens& special = special_tokens();
  return {.languages = special.multilingual ? special.languages : 1};
}

}  // namespace hearth::serve
