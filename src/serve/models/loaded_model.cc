#include "serve/models/loaded_model.h"

#include "api/load_language_model.h"
#include "api/load_whisper.h"

namespace hearth::serve {

LoadedModel::LoadedModel(Model model, const std::filesystem::path& path, const ModelOptions& options,
                         const std::function<void(std::uint64_t)>& make_room)
    : model_(std::move(model)) {
  if (model_.kind() == hub::ModelKind::speech) {
    const formats::WhisperCheckpoint checkpoint = formats::open_whisper_checkpoint(path);
    make_room(api::expected_memory(checkpoint, options.precision));
    speech_.emplace(api::load_whisper(checkpoint, options));
  } else {
    const formats::LanguageCheckpoint checkpoint = formats::open_language_checkpoint(path);
    make_room(api::expected_memory(checkpoint, options));
    language_.emplace(api::load_language_model(checkpoint, options));
  }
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
  const speech::SpecialTokens& special = speech_->whisper.special;
  return {.languages = special.multilingual ? special.languages : 1};
}

}  // namespace hearth::serve
