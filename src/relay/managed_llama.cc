#include "relay/managed_llama.h"

#include <random>

#include "base/fail.h"
#include "base/text.h"
#include "formats/language/gguf_names.h"

namespace hearth::relay {
namespace {

/// llama-server keeps the prompts of earlier conversations, by default in up to 8 GiB.
constexpr int kPromptCacheMebibytes = 256;

std::vector<std::string> llama_command(const ManagedLlama::Launch& launch, const std::string& api_key) {
  std::vector<std::string> command = launch.command;
  const std::string context = std::to_string(launch.context_length);
  command.insert(command.end(),
                 {"-m", formats::gguf_parts(std::filesystem::absolute(launch.model)).front(), "-c", context, "--jinja",
                  "--api-key", api_key, "--cache-ram", std::to_string(kPromptCacheMebibytes)});
  if (!launch.summary.projector.empty()) command.insert(command.end(), {"--mmproj", launch.summary.projector});
  // A text's embedding is computed in one batch.
  if (launch.summary.makes_embeddings) command.insert(command.end(), {"--embeddings", "-b", context, "-ub", context});
  return command;
}

std::string random_key() {
  std::random_device random;
  return std::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace

std::uint64_t ManagedLlama::expected_memory(const Launch& launch) {
  constexpr std::uint64_t kWorkingMemory = 300'000'000;
  std::uint64_t bytes = kWorkingMemory + (std::uint64_t{kPromptCacheMebibytes} << 20);
  for (const std::string& part : formats::gguf_parts(launch.model)) bytes += std::filesystem::file_size(part);
  if (!launch.summary.projector.empty()) bytes += std::filesystem::file_size(launch.summary.projector);
  // The KV cache is f16.
  return bytes + 2 * launch.summary.cached_values_per_token * launch.context_length;
}

ManagedLlama::ManagedLlama(Launch launch, const std::function<bool()>& should_cancel)
    : launch_(std::move(launch)), api_key_(random_key()) {
  running_server(should_cancel);
}

std::shared_ptr<const ChildServer> ManagedLlama::running_server(const std::function<bool()>& should_cancel) {
  std::unique_lock turn(starting_, std::defer_lock);
  while (!turn.try_lock_for(std::chrono::milliseconds(20))) {
    if (should_cancel && should_cancel()) throw Cancelled();
  }
  if (server_ && !server_->process->death({})) return server_;
  server_ =
      std::make_shared<ChildServer>(start_child_server(llama_command(launch_, api_key_), launch_.child, should_cancel));
  pid_ = server_->process->pid();
  return server_;
}

std::string ManagedLlama::post(const std::string& path, const Json& request, const std::function<bool()>& should_cancel,
                               const std::function<void(std::string_view)>& on_line) {
  const std::shared_ptr<const ChildServer> server = running_server(should_cancel);
  LoopbackRequest exchange(server->port, path, /*timeout=*/{});
  exchange.set_json(request.dump(), api_key_);
  auto [status, body] = exchange.send(should_cancel, on_line);
  if (status == 200) return std::move(body);
  if (const Json answer = Json::parse(body, nullptr, /*allow_exceptions=*/false); answer.contains("error"))
    throw_llama_error(answer["error"]);
  if (const auto death = server->process->death(std::chrono::milliseconds(500))) throw ChildError(*death);
  fail<ChildError>("llama-server gave no answer (status {}): {:.300}", status, body);
}

Reply ManagedLlama::generate(const std::string& path, const Json& request, const ChatOptions& options) try {
  LlamaReplyReader reader(options);
  post(path, request, options.should_cancel, [&](std::string_view line) { reader.read_line(line); });
  return reader.finish();
} catch (const Json::exception& error) {
  fail<ChildError>("llama-server's answer is not as expected: {}", error.what());
}

Reply ManagedLlama::chat(const std::vector<Message>& messages, const ChatOptions& options) {
  const auto has_images = [](const Message& message) { return !message.images.empty(); };
  if (launch_.summary.projector.empty() && std::ranges::any_of(messages, has_images))
    fail<OptionError>("a message holds an image, and the model takes only text");
  return generate("/v1/chat/completions", llama_chat_request(messages, options), options);
}

Reply ManagedLlama::complete(const Json& prompt, const ChatOptions& options) {
  return generate("/v1/completions", llama_completion_request(prompt, options), options);
}

Json ManagedLlama::embed(const Json& request, const std::function<bool()>& should_cancel) {
  const std::string body = post("/v1/embeddings", request, should_cancel);
  Json answer = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (!answer.contains("data")) fail<ChildError>("llama-server's answer is not as expected: {:.300}", body);
  return answer;
}

void require_llama_gpu(const std::string& program, const std::filesystem::path& library_folder) {
  const Child lister({program, "--list-devices"}, {.library_folder = library_folder});
  const std::string output = lister.death(std::chrono::seconds(60)).value_or("it gave no list of devices");
  // A device is listed as in "Vulkan0: NAME (8192 MiB, 8000 MiB free)". A BLAS library is listed too, with no memory.
  if (replaced(output, "(0 MiB,", "").find(" MiB,") == std::string::npos)
    fail<OptionError>("no GPU is found by {}", output);
}

}  // namespace hearth::relay
