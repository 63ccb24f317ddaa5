// Lets the Python tests compare the reply grammar with jsonschema. It is not part of the product.
//
// In: a JSON list of {"schema", "texts", "walks"}. Out: for each, {"refused": CAUSE}, or "accepts" with a flag for each
// text and "walks" with that many replies that a seeded random model wrote under the schema.

#include <iostream>

#include "formats/valid_utf8.h"
#include "hearth/error.h"
#include "support/seeded_decoder.h"
#include "text/sampler.h"

namespace hearth {
namespace {

using text::Json;

/// As the sampler would take it, a byte at a time.
bool accepts(const text::ReplyGrammar& grammar, std::string_view reply) {
  text::GrammarState state(grammar);
  const auto takes = [&](const char& byte) { return state.advance({&byte, 1}) && !state.is_dead_end(); };
  return std::ranges::all_of(reply, takes) && state.is_complete();
}

/// Null if the model has not finished in time, and {"stuck": TEXT} if it came to where nothing fits.
Json walk(const std::shared_ptr<const text::ReplyGrammar>& grammar, std::mt19937& random) {
  constexpr int kLongest = 300;
  static const formats::LanguageConventions kConventions = testing::byte_conventions();
  text::Sampler sampler({.temperature = 1, .top_p = 1, .seed = random()}, kConventions, grammar);
  std::vector<float> logits(258, -4);
  std::fill(logits.begin() + ' ', logits.begin() + '~', 0);
  for (const char likely : std::string_view("\"]},")) logits[likely] = 3;
  for (const int end : kConventions.end_tokens) logits[end] = 3;
  std::string reply;
  while (reply.size() < kLongest) {
    try {
      const int token = sampler.choose(logits, {});
      if (sampler.is_end(token)) return reply;
      reply += kConventions.tokenizer->bytes(token);
    } catch (const OptionError&) {
      return {{"stuck", formats::valid_utf8(reply)}};
    }
  }
  return nullptr;
}

Json answer(const Json& job, std::mt19937& random) try {
  const auto grammar = text::reply_grammar({{.json_schema = job.at("schema").dump()}}, {});
  Json result = {{"accepts", Json::array()}, {"walks", Json::array()}};
  for (const std::string reply : job.at("texts")) result["accepts"].push_back(accepts(*grammar, reply));
  for (int count = job.at("walks"); count > 0; --count) result["walks"].push_back(walk(grammar, random));
  return result;
} catch (const OptionError& error) {
  return {{"refused", error.what()}};
}

}  // namespace
}  // namespace hearth

int main() try {
  std::mt19937 random(1);
  hearth::Json results = hearth::Json::array();
  for (const hearth::Json& job : hearth::Json::parse(std::cin)) results.push_back(hearth::answer(job, random));
  std::cout << results;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
