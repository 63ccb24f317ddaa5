#pragma once

#include "api/speech_engine.h"
#include "relay/managed_whisper.h"
#include "serve/models/model.h"
#include "text/engine.h"

namespace hearth::serve {

/// Each is 0 for a model of the other kind.
struct ModelTraits {
  /// How many of Whisper's languages it has.
  int languages = 0;
  int context_length = 0;
};

/// A speech or a language model, in memory or in a child.
class LoadedModel {
 public:
  /// `make_room` is told the bytes that it will take, once its files have been found sound.
  LoadedModel(Model model, const std::filesystem::path& path, const ModelOptions& options,
              const std::function<void(std::uint64_t)>& make_room);
  LoadedModel(Model model, std::unique_ptr<relay::ManagedWhisper> managed)
      : model_(std::move(model)), managed_(std::move(managed)) {}

  /// Null for a model that runs in this process.
  relay::ManagedWhisper* managed() const { return managed_.get(); }
  /// These three are a Refusal for a model of another kind.
  const speech::SpecialTokens& special_tokens() const;
  api::SpeechEngine& speech();
  text::Engine& language();
  ModelTraits traits() const;

 private:
  Model model_;
  std::unique_ptr<relay::ManagedWhisper> managed_;
  std::optional<api::SpeechEngine> speech_;
  std::optional<text::Engine> language_;
};

}  // namespace hearth::serve
