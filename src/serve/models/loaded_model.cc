#include "serve/models/loaded_model.h"

#include <unistd.h>

#include "api/load_language_model.h"

namespace hearth::serve {

LoadedModel::LoadedModel(Model model, const std::filesystem::path& path, const ModelOptions& options,
                         const api::ReserveMemory& reserve)
    : model_(std::move(model)) {
  if (model_.kind() == hub::ModelKind::speech) {
    recognizer_ = api::open_recognizer(path, options, reserve);
    // Other devices compile on first use. The first command should neither wait for that nor find that it fails.
    if (options.device != "cpu") recognizer_->warm_up();
  } else {
    const formats::LanguageCheckpoint checkpoint = formats::open_language_checkpoint(path);
    reserve(api::expected_memory(checkpoint, options));
    language_.emplace(api::load_language_model(checkpoint, options));
  }
}

speech::Recognizer& LoadedModel::recognizer() {
  if (!recognizer_) refuse_kind(model_, hub::ModelKind::speech);
  return *recognizer_;
}

text::Engine& LoadedModel::language() {
  if (!language_) refuse_kind(model_, hub::ModelKind::language);
  return *language_;
}

ModelTraits LoadedModel::traits() const {
  if (language_) return {.context_length = language_->model().context_length};
  return {.speech = recognizer_->traits()};
}

pid_t LoadedModel::process_id() const { return recognizer_ ? recognizer_->process_id() : ::getpid(); }

}  // namespace hearth::serve
