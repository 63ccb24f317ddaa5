#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hearth/error.h"
#include "hearth/generate_options.h"
#include "hearth/model_options.h"
#include "hearth/reply.h"

namespace hearth {

/// A loaded language model. Copies share it, and any number of threads may call it: their requests are batched, and
/// one that starts as an earlier one did reuses its work. Failures throw hearth::Error.
class LanguageModel {
 public:
  /// `name` is a short name ("smollm2-135m"), a hub id, a folder or a GGUF file. Downloads it if need be.
  static LanguageModel load(const std::string& name, const ModelOptions& options = {});

  Reply chat(const std::vector<Message>& messages, const ChatOptions& options = {}) const;
  /// Continues plain text, in which the spellings of special tokens count as those tokens.
  Reply complete(const std::string& prompt, const GenerateOptions& options = {}) const;

 private:
  struct Loaded;
  explicit LanguageModel(std::shared_ptr<Loaded> loaded) : loaded_(std::move(loaded)) {}
  std::shared_ptr<Loaded> loaded_;
};

}  // namespace hearth
