#include "serve/models/loaded_model.h"

#include <unistd.h>

namespace hearth::serve {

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
  if (relayed_) return {.context_length = relayed_->context_length(), .makes_embeddings = relayed_->makes_embeddings()};
  return {.speech = recognizer_->traits()};
}

pid_t LoadedModel::process_id() const {
  return recognizer_ ? recognizer_->process_id() : relayed_ ? relayed_->process_id() : ::getpid();
}

}  // namespace hearth::serve
