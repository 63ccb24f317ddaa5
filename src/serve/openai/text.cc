// OpenAI's text completions.

#include "serve/net/request_body.h"
#include "serve/openai/choices.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

/// OpenAI's own default.
constexpr int kDefaultTokens = 16;

bool is_token_list(const Json& value) {
  const auto is_token = [](const Json& each) {
    return each.is_number_unsigned() && each <= std::numeric_limits<int>::max();
  };
  return value.is_array() && std::ranges::all_of(value, is_token);
}

Json read_prompts(const Json& given) {
  Json prompts = given.is_array() && !is_token_list(given) ? given : Json::array({given});
  if (!std::ranges::all_of(prompts, [](const Json& prompt) { return prompt.is_string() || is_token_list(prompt); }))
    refuse({400, "invalid_value", "prompt"}, "'prompt' must be text, token ids, or a list of either");
  if (prompts.size() > kMaxChoices)
    refuse({400, "invalid_value", "n"}, "a request may ask for {} choices in all", kMaxChoices);
  return prompts;
}

/// The log-probabilities that have yet to be sent, in the older form: a list for each kind of value.
class Logprobs {
 public:
  void add(const TokenChoice& choice) {
    const std::string& bytes = choice.bytes;
    Json likeliest;
    for (const TokenLogprob& other : choice.likeliest) likeliest[other.bytes] = other.logprob;
    if (!std::isnan(choice.logprob)) likeliest[bytes] = choice.logprob;
    lists_["tokens"].push_back(bytes);
    // JSON writes NaN as null.
    lists_["token_logprobs"].push_back(choice.logprob);
    lists_["top_logprobs"].push_back(likeliest);
    lists_["text_offset"].push_back(characters_);
    characters_ += std::ranges::count_if(bytes, [](char byte) { return (byte & 0xC0) != 0x80; });
  }
  Json take() { return std::exchange(lists_, nullptr); }

 private:
  Json lists_;
  std::int64_t characters_ = 0;
};

Reply make_choice(const Generation::Runner& run, ChatOptions options, bool streamed, const ChoiceSender& send) {
  std::string text;
  Logprobs logprobs;
  const auto flush = [&](const Json& finish_reason) {
    send({{"text", std::exchange(text, "")}, {"logprobs", logprobs.take()}, {"finish_reason", finish_reason}});
  };
  options.on_token = [&](const TokenChoice& choice) { logprobs.add(choice); };
  options.on_text = [&](const std::string& piece) {
    text += piece;
    if (streamed) flush(nullptr);
  };
  Reply reply = run(options);
  flush(finish_name(reply.finish_reason));
  return reply;
}

HttpResponse complete_text(Core& core, HttpRequest& request) {
  const Fields fields = read_json(request);
  if (!fields.has("prompt")) refuse({400, "missing_required_parameter", "prompt"}, "'prompt' is missing");
  if (!fields.text("suffix").value_or("").empty())
    refuse({400, "invalid_value", "suffix"}, "'suffix' is not supported");
  fields.integer("best_of", 1, fields.integer("n", 1, 128).value_or(1));
  GenerateOptions options{.logprobs = fields.integer("logprobs", 0, 20)};
  read_generate_options(fields, request, options);
  if (!fields.has("max_tokens") && !fields.has("max_completion_tokens") && !fields.has("n_predict"))
    options.max_tokens = kDefaultTokens;
  const bool echo = fields.flag("echo").value_or(false);

  const auto generation = std::make_shared<Generation>(core, request, fields.text("model").value_or(""));
  std::vector<Generation::Runner> prompts;
  for (const Json& prompt : read_prompts(fields.raw("prompt")))
    prompts.push_back(generation->completion(prompt, options, echo));
  const auto choose = [prompts, options](int prompt, auto seed, bool streamed, const ChoiceSender& send) {
    ChatOptions seeded{options};
    seeded.seed = seed;
    return make_choice(prompts[prompt], seeded, streamed, send);
  };
  return completion_reply(
      request, fields,
      {"cmpl-", "text_completion", "text_completion", generation, static_cast<int>(prompts.size()), choose});
}

}  // namespace

void add_openai_text_routes(Router& router, Core& core) {
  router.add_versioned({"POST", "/completions", std::bind_front(complete_text, std::ref(core))});
}

}  // namespace hearth::serve
