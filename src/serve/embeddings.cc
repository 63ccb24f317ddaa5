// OpenAI's and Ollama's routes for embeddings, which llama-server makes.

#include "serve/generation.h"
#include "serve/net/request_body.h"
#include "serve/routes.h"

namespace hearth::serve {
namespace {

/// In OpenAI's form.
Json embed(Core& core, HttpRequest& request, const Fields& fields, const std::string& input,
           const std::string& encoding) {
  const Json& given = fields.raw(input);
  if (given.empty() || given == Json(""))
    refuse({400, "missing_required_parameter", input}, "'{}' is missing or empty", input);
  if (!given.is_string() && !given.is_array())
    refuse({400, "invalid_value", input}, "'{}' must be text or a list", input);
  if (fields.has("dimensions")) refuse({400, "invalid_value", "dimensions"}, "'dimensions' is not supported");
  const Generation generation(core, request, fields.required_text("model"));
  Json answer = generation.embeddings({{"input", given}, {"encoding_format", encoding}});
  answer["model"] = generation.model_name();
  return answer;
}

HttpResponse embed_for_openai(Core& core, HttpRequest& request) {
  const Fields fields = read_json(request);
  return json_reply(embed(core, request, fields, "input", fields.choice("encoding_format", {"float", "base64"})));
}

HttpResponse embed_for_ollama(Core& core, HttpRequest& request) {
  const Fields fields = read_json(request);
  Json answer = embed(core, request, fields, "input", "float");
  Json vectors = Json::array();
  for (Json& each : answer["data"]) vectors.push_back(std::move(each["embedding"]));
  return json_reply({{"model", fields.raw("model")},
                     {"embeddings", vectors},
                     {"prompt_eval_count", answer["usage"]["prompt_tokens"]}});
}

/// Ollama's older route.
HttpResponse embed_one_for_ollama(Core& core, HttpRequest& request) {
  const Fields fields = read_json(request);
  fields.required_text("prompt");
  return json_reply({{"embedding", embed(core, request, fields, "prompt", "float")["data"][0]["embedding"]}});
}

}  // namespace

void add_embedding_routes(Router& router, Core& core) {
  router.add_versioned({"POST", "/embeddings", std::bind_front(embed_for_openai, std::ref(core))});
  router.add({"POST", "/api/embed", std::bind_front(embed_for_ollama, std::ref(core)), ErrorShape::bare});
  router.add({"POST", "/api/embeddings", std::bind_front(embed_one_for_ollama, std::ref(core)), ErrorShape::bare});
}

}  // namespace hearth::serve
