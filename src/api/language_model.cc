#include "hearth/language_model.h"

#include "api/load_language_model.h"
#include "text/chat.h"

namespace hearth {

struct LanguageModel::Loaded : text::Engine {
  using Engine::Engine;
};

LanguageModel LanguageModel::load(const std::string& name, const ModelOptions& options) {
  return LanguageModel(std::make_shared<Loaded>(api::load_language_model(name, options)));
}

Reply LanguageModel::chat(const std::vector<Message>& messages, const ChatOptions& options) const {
  return text::Chat(*loaded_, messages, options).run(options);
}

Reply LanguageModel::complete(const std::string& prompt, const GenerateOptions& options) const {
  return loaded_->generate(text::completion_request(
      text::prompt_tokens(loaded_->model().conventions, prompt, loaded_->model().context_length), options));
}

}  // namespace hearth
