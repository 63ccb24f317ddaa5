#pragma once

#include "api/speech_engine.h"
#include "relay/managed_llama.h"
#include "serve/models/model.h"
#include "text/engine.h"

namespace hearth::serve {

struct ModelTraits {
  /// Only for a speech model.
  std::optional<speech::RecognizerTraits> speech;
  /// 0 for a speech model.
  int context_length = 0;
  bool makes_embeddings = false;
};

/// A speech or a language model that is ready for requests.
class LoadedModel {
 public:
  LoadedModel(Model model, text::Model language)
      : model_(std::move(model)), language_(std::in_place, std::move(language)) {}
  LoadedModel(Model model, std::unique_ptr<speech::Recognizer> recognizer)
      : model_(std::move(model)), recognizer_(std::move(recognizer)) {}
  LoadedModel(Model model, std::unique_ptr<relay::ManagedLlama> relayed)
      : model_(std::move(model)), relayed_(std::move(relayed)) {}

  /// Null unless the model runs in llama-server.
  relay::ManagedLlama* relayed() { return relayed_.get(); }
  /// Each of these two throws a Refusal for a model of the other kind.
  speech::Recognizer& recognizer();
  text::Engine& language();

  ModelTraits traits() const;
  /// The process that the model runs in.
  pid_t process_id() const;
  /// See speech::Recognizer.
  bool has_fallen_back() const { return recognizer_ && recognizer_->has_fallen_back(); }

 private:
  Model model_;
  std::unique_ptr<speech::Recognizer> recognizer_;
  std::optional<text::Engine> language_;
  std::unique_ptr<relay::ManagedLlama> relayed_;
};

}  // namespace hearth::serve
