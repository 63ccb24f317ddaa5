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

std::vector<std::vector<int>> read_prompts(const Json& given, const formats::LanguageConventions& conventions) {
  std::vector<std::vector<int>> prompts;
  for (const Json& prompt : given.is_array() && !is_token_list(given) ? given : Json::array({given})) {
    if (!prompt.is_string() && !is_token_list(prompt))
      refuse({400, "invalid_value", "prompt"}, "'prompt' must be text, token ids, or a list of either");
    prompts.push_back(prompt.is_string() ? text::prompt_tokens(conventions, prompt.get<std::string>())
                                         : prompt.get<std::vector<int>>());
  }
  return prompts;
}

/// The log-probabilities that have yet to be sent, in the older form: a list for each kind of value.
class Logprobs {
 public:
  void add(const std::string& bytes, const TokenChoice* choice) {
    Json likeliest;
    for (const TokenLogprob& other : choice != nullptr ? choice->likeliest : std::vector<TokenLogprob>())
      likeliest[other.bytes] = other.logprob;
    if (choice != nullptr) likeliest[bytes] = choice->logprob;
    lists_["tokens"].push_back(bytes);
    lists_["token_logprobs"].push_back(choice != nullptr ? Json(choice->logprob) : Json());
    lists_["top_logprobs"].push_back(likeliest);
    lists_["text_offset"].push_back(characters_);
    characters_ += std::ranges::count_if(bytes, [](char byte) { return (byte & 0xC0) != 0x80; });
  }
  Json take() { return std::exchange(lists_, nullptr); }

 private:
  Json lists_;
  std::int64_t characters_ = 0;
};

Reply make_choice(text::Engine& engine, text::Request request, bool echo, bool streamed, const ChoiceSender& send) {
  const formats::TextTokenizer& tokenizer = *engine.model().conventions.tokenizer;
  std::string text;
  Logprobs logprobs;
  const auto flush = [&](const Json& finish_reason) {
    send({{"text", std::exchange(text, "")}, {"logprobs", logprobs.take()}, {"finish_reason", finish_reason}});
  };
  for (const int token : echo ? request.prompt : std::vector<int>()) text += tokenizer.name(token);
  if (echo && request.options.logprobs) {
    request.first_scored = 1;
    logprobs.add(std::string(tokenizer.name(request.prompt[0])), nullptr);
  }
  request.options.on_token = [&](const TokenChoice& choice) { logprobs.add(choice.bytes, &choice); };
  request.options.on_text = [&](const std::string& piece) {
    text += piece;
    if (streamed) flush(nullptr);
  };
  Reply reply = engine.generate(request);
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
  text::Engine& engine = generation->engine();
  const std::vector<std::vector<int>> prompts = read_prompts(fields.raw("prompt"), engine.model().conventions);
  text::Request shared = text::completion_request({}, options);
  for (const std::vector<int>& prompt : prompts) {
    shared.prompt = prompt;
    engine.check(shared);
  }
  const auto choose = [&engine, prompts, shared, echo](int prompt, auto seed, bool streamed, const ChoiceSender& send) {
    text::Request each = shared;
    each.prompt = prompts[prompt];
    each.options.seed = seed;
    return make_choice(engine, std::move(each), echo, streamed, send);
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
