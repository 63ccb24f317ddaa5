#include "serve/generation.h"

#include <climits>

namespace hearth::serve {

namespace {

/// llama.cpp and Ollama have samplers that Hearth lacks. A request may name them only to turn them off.
void refuse_other_samplers(const Fields& fields) {
  const Json when_off = {{"mirostat", 0},        {"typical_p", 1},      {"tfs_z", 1},          {"dry_multiplier", 0},
                         {"xtc_probability", 0}, {"dynatemp_range", 0}, {"ignore_eos", false}, {"grammar", ""}};
  for (const auto& [name, off] : when_off.items()) {
    if (!fields.has(name) || fields.raw(name) == off) continue;
    refuse({400, "invalid_value", name}, "'{}' is not supported{}", name,
           name == "grammar" ? ": give a JSON schema" : "");
  }
  if (fields.has("repeat_last_n") && fields.raw("repeat_last_n") != 64 &&
      fields.number("repeat_penalty", 0.1, 10).value_or(1) != 1)
    refuse({400, "invalid_value", "repeat_last_n"}, "'repeat_last_n' can only be 64");
}

/// The engine scores the rest of the prompt. Its first token has no log-probability, and so gets NaN.
void echo_prompt(const std::vector<int>& prompt, const formats::TextTokenizer& tokenizer,
                 const GenerateOptions& options) {
  std::string text;
  for (const int token : prompt) text += tokenizer.name(token);
  if (options.logprobs) options.on_token({{prompt[0], std::string(tokenizer.name(prompt[0])), NAN}});
  options.on_text(text);
}

Json describe_logprob(const TokenLogprob& token) {
  return {{"token", token.bytes},
          {"logprob", token.logprob},
          {"bytes", std::vector<unsigned char>(token.bytes.begin(), token.bytes.end())}};
}

}  // namespace

Generation::Generation(Core& core, HttpRequest& request, const std::string& model_name, int wanted_context)
    : core_(core), request_(request), place_(core), model_(core.catalog.find(model_name, hub::ModelKind::language)) {
  request.record.model = model_.name;
  if (!model_.may_be(hub::ModelKind::language)) refuse_kind(model_, hub::ModelKind::language);
  lease_ = core.models.acquire(model_, request.has_left(), std::nullopt, wanted_context);
  if (const int held = lease_->traits().context_length; wanted_context > held)
    core.warnings.once(
        std::format("a request asks for a context of {} tokens, and {} has {}", wanted_context, model_.name, held));
}

relay::ManagedLlama* Generation::relayed() const {
  if (lease_->traits().makes_embeddings)
    refuse({400, "model_not_supported", "model", model_.name}, "the model '{}' only makes embeddings", model_.name);
  return lease_->relayed();
}

Generation::Runner Generation::chat(const std::vector<Message>& messages, ChatOptions options) const {
  if (relay::ManagedLlama* child = relayed()) return std::bind_front(&relay::ManagedLlama::chat, child, messages);
  options.on_warning = [&warnings = core_.warnings](const std::string& warning) { warnings.once(warning); };
  return std::bind_front(&text::Chat::run, std::make_shared<text::Chat>(lease_->language(), messages, options));
}

Generation::Runner Generation::completion(const Json& prompt, const GenerateOptions& options, bool echo) const {
  if (relay::ManagedLlama* child = relayed()) {
    if (echo)
      refuse({400, "invalid_value", "echo"}, "'echo' is not supported by llama-server, which runs {}", model_.name);
    return std::bind_front(&relay::ManagedLlama::complete, child, prompt);
  }
  text::Engine& engine = lease_->language();
  const text::Model& model = engine.model();
  text::Request request = text::completion_request(
      prompt.is_string() ? text::prompt_tokens(model.conventions, prompt.get<std::string>(), model.context_length)
                         : prompt.get<std::vector<int>>(),
      options);
  engine.check(request);
  if (echo && options.logprobs) request.first_scored = 1;
  return [&engine, request, echo](const ChatOptions& told) {
    if (echo) echo_prompt(request.prompt, *engine.model().conventions.tokenizer, told);
    return engine.generate(
        {request.prompt, static_cast<const GenerateOptions&>(told), request.grammar, request.first_scored});
  };
}

Json Generation::embeddings(const Json& request) const {
  relay::ManagedLlama* child = lease_->relayed();
  if (child == nullptr || !child->makes_embeddings())
    refuse({400, "model_not_supported", "model", model_.name},
           "the model '{}' is not the GGUF file of an embedding model", model_.name);
  return child->embed(request, request_.has_left());
}

Reply Generation::account(Reply reply) {
  Usage& usage = request_.record.usage;
  usage = {.first_text_seconds = reply.prompt_seconds,
           .seconds = reply.prompt_seconds + reply.reply_seconds,
           .prompt_tokens = reply.prompt_tokens,
           .cached_tokens = reply.cached_tokens,
           .output_tokens = reply.reply_tokens};
  core_.telemetry.add_usage(usage);
  return reply;
}

std::optional<std::uint64_t> read_seed(const Fields& fields) {
  const auto seed = fields.number("seed", -0x1p63, 0x1p64);
  return seed && seed != -1 ? std::optional(std::bit_cast<std::uint64_t>(*seed)) : std::nullopt;
}

void read_sampling(const Fields& fields, GenerateOptions& options) {
  refuse_other_samplers(fields);
  options.temperature = fields.number("temperature", 0, 100);
  options.top_p = fields.number("top_p", 0, 1);
  if (const auto top_k = fields.integer("top_k", -1, INT_MAX)) options.top_k = std::max(0, *top_k);
  options.min_p = fields.number("min_p", 0, 1).value_or(0);
  options.presence_penalty = fields.number("presence_penalty", -2, 2).value_or(0);
  options.frequency_penalty = fields.number("frequency_penalty", -2, 2).value_or(0);
  options.repeat_penalty = fields.number("repeat_penalty", 0.1, 10).value_or(1);
  options.advised_repeat_penalty = !fields.has("repeat_penalty");
  options.max_draft_tokens = fields.integer("speculative.n_max", 0, INT_MAX).value_or(options.max_draft_tokens);
  options.seed = read_seed(fields);
  options.stop = fields.raw("stop").is_string() ? std::vector{*fields.text("stop")} : fields.list("stop");
  std::erase(options.stop, "");
}

SparseAttention read_sparse_attention(const Fields& fields) {
  const std::string name = "sparse_attention";
  if (!fields.has(name)) return {};
  if (fields.raw(name) == false) return {.threshold = 1};
  const Fields given = fields.raw(name) == true ? Fields() : fields.object(name);
  SparseAttention sparse{.start = 0};
  sparse.threshold = given.number("threshold", 0, 1).value_or(sparse.threshold);
  sparse.block_size = given.integer("block_size", 1, INT_MAX).value_or(sparse.block_size);
  sparse.stride = given.integer("stride", 1, INT_MAX).value_or(sparse.stride);
  return sparse;
}

std::vector<Tool> read_tools(const Fields& fields) {
  std::vector<Tool> tools;
  for (const Fields& tool : fields.objects("tools")) {
    tool.choice("type", {"function"});
    const Fields function = tool.object("function");
    tools.push_back({function.required_text("name"), function.text("description").value_or(""),
                     function.has("parameters") ? function.raw("parameters").dump() : ""});
  }
  return tools;
}

Json describe_logprobs(const std::vector<TokenChoice>& choices) {
  Json content = Json::array();
  for (const TokenChoice& choice : choices) {
    Json& likeliest = content.emplace_back(describe_logprob(choice))["top_logprobs"] = Json::array();
    for (const TokenLogprob& other : choice.likeliest) likeliest.push_back(describe_logprob(other));
  }
  return content;
}

Json timings(const Reply& reply) {
  return {{"prompt_ms", 1000 * reply.prompt_seconds},
          {"predicted_ms", 1000 * reply.reply_seconds},
          {"draft_n_accepted", reply.drafted_tokens},
          {"attention_density", reply.attention_density}};
}

}  // namespace hearth::serve
