#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>

#include "formats/language/summary.h"
#include "relay/llama_protocol.h"
#include "relay/loopback.h"

namespace hearth::relay {

/// A GGUF model in a llama-server of its own, which takes several requests at once. The child is started again whenever
/// a request finds that it has died.
class ManagedLlama {
 public:
  struct Launch {
    /// Without the model and the address.
    std::vector<std::string> command;
    Child::Options child;
    std::filesystem::path model;
    formats::LanguageSummary summary;
    int context_length = 0;
  };

  static std::uint64_t expected_memory(const Launch& launch);

  /// Returns once the child is ready.
  ManagedLlama(Launch launch, const std::function<bool()>& should_cancel);

  Reply chat(const std::vector<Message>& messages, const ChatOptions& options);
  /// `prompt` is text or a list of token ids.
  Reply complete(const Json& prompt, const ChatOptions& options);
  /// The request and the answer are OpenAI's.
  Json embed(const Json& request, const std::function<bool()>& should_cancel);

  int context_length() const { return launch_.context_length; }
  bool makes_embeddings() const { return launch_.summary.makes_embeddings; }
  /// Of the latest child.
  pid_t process_id() const { return pid_; }

 private:
  std::shared_ptr<const ChildServer> running_server(const std::function<bool()>& should_cancel);
  /// Gives the body of the answer, unless that goes to `on_line`.
  std::string post(const std::string& path, const Json& request, const std::function<bool()>& should_cancel,
                   const std::function<void(std::string_view)>& on_line = {});
  Reply generate(const std::string& path, const Json& request, const ChatOptions& options);

  Launch launch_;
  /// Without one, any web page that the user opens could reach the child.
  std::string api_key_;
  std::timed_mutex starting_;
  std::shared_ptr<const ChildServer> server_;
  std::atomic<pid_t> pid_ = 0;
};

/// Fails unless this llama-server finds a GPU. Without one, it would quietly run on the CPU.
void require_llama_gpu(const std::string& program, const std::filesystem::path& library_folder);

}  // namespace hearth::relay
