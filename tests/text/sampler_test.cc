#include "text/sampler.h"

#include <gtest/gtest.h>

#include "support/seeded_decoder.h"

namespace hearth::text {
namespace {

const formats::LanguageConventions kConventions = testing::byte_conventions();

/// 'a' to 'd' with the probabilities 0.4, 0.3, 0.2 and 0.1.
std::vector<float> four_letters() {
  std::vector<float> logits(258, -100);
  for (int at = 0; at < 4; ++at) logits['a' + at] = 5 + std::log(0.4F - 0.1F * at);
  return logits;
}

std::vector<float> favouring(int token, float logit) {
  std::vector<float> logits(258, 0);
  logits[token] = logit;
  return logits;
}

void expect_shares(GenerateOptions options, std::array<double, 4> expected, const char* allowed = nullptr) {
  constexpr int kDraws = 4000;
  std::shared_ptr<const ReplyGrammar> grammar;
  if (allowed != nullptr)
    grammar = reply_grammar({{.json_schema = Json{{"pattern", std::format("^[{}]*$", allowed)}}.dump()}}, {});
  options.seed = 1;
  Sampler sampler(options, kConventions, grammar);
  if (grammar) sampler.choose(favouring('"', 50), {});
  std::array<double, 4> shares{};
  for (int draw = 0; draw < kDraws; ++draw) shares.at(sampler.choose(four_letters(), {}) - 'a') += 1.0 / kDraws;
  for (int at = 0; at < 4; ++at) EXPECT_NEAR(shares[at], expected[at], expected[at] == 0 ? 0 : 0.025) << at;
}

TEST(SamplerTest, DrawsFromTheDistributionThatTheOptionsLeave) {
  expect_shares({.temperature = 0}, {1, 0, 0, 0});
  expect_shares({.temperature = 1, .top_p = 1}, {0.4, 0.3, 0.2, 0.1});
  expect_shares({.temperature = 0.5F, .top_p = 1}, {16 / 30., 9 / 30., 4 / 30., 1 / 30.});
  expect_shares({.temperature = 1, .top_p = 0.6F}, {4 / 7., 3 / 7., 0, 0});
  expect_shares({.temperature = 1, .top_p = 1, .top_k = 2}, {4 / 7., 3 / 7., 0, 0});
  expect_shares({.temperature = 1, .top_p = 1, .min_p = 0.4F}, {4 / 9., 3 / 9., 2 / 9., 0});
  expect_shares({.temperature = 0, .logit_bias = {{'d', 2}}}, {0, 0, 0, 1});
}

TEST(SamplerTest, AGrammarKeepsTheOddsAmongWhatItAllows) {
  expect_shares({.temperature = 1, .top_p = 1}, {0, 0.75, 0, 0.25}, "bd");
  expect_shares({.temperature = 1, .top_p = 0.99F}, {0, 0.75, 0, 0.25}, "bd");
  expect_shares({.temperature = 0}, {0, 0, 1, 0}, "cd");
}

/// What a model writes that has `script` in mind and now and then slips.
std::string written(std::string_view script, const GenerateOptions& options,
                    const std::shared_ptr<const ReplyGrammar>& grammar) {
  Sampler sampler(options, kConventions, grammar);
  std::string reply;
  for (const unsigned char byte : script)
    reply += kConventions.tokenizer->bytes(sampler.choose(favouring(byte, 10), {}));
  return reply;
}

TEST(SamplerTest, AGrammarNeverChangesAReplyThatFitsIt) {
  constexpr std::string_view kScript =
      R"(<think>Use <tool_call>?</think> Fine. <tool_call>{"arguments": {"b":  [1.0], "a": "K\u00fcche"}, "name": "on"})";
  const auto grammar = reply_grammar({{}, {{"on", "", R"({"properties": {"a": {}, "b": {}}})"}}}, {});
  int fitting = 0;
  int slipped = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const GenerateOptions options{.temperature = 1, .top_p = seed % 2 == 0 ? 1 : 0.999F, .seed = seed};
    const std::string free = written(kScript, options, nullptr);
    if (GrammarState state(*grammar); !state.advance(free) || !state.is_complete()) continue;
    ++fitting;
    slipped += free == kScript ? 0 : 1;
    ASSERT_EQ(written(kScript, options, grammar), free) << seed;
  }
  EXPECT_GT(slipped, 20);
  EXPECT_LT(fitting, 180);
}

TEST(SamplerTest, TheModelsOwnRepeatPenaltyIsTheDefault) {
  formats::LanguageConventions advising = kConventions;
  advising.sampling.repeat_penalty = 1.5F;
  const std::array<int, 1> history = {'a'};
  EXPECT_EQ(Sampler({.temperature = 0}, advising, nullptr).choose(four_letters(), history), 'b');
  EXPECT_EQ(
      Sampler({.temperature = 0, .advised_repeat_penalty = false}, advising, nullptr).choose(four_letters(), history),
      'a');
}

TEST(SamplerTest, PenaltiesTurnAwayFromWhatWasSaid) {
  Sampler presence({.temperature = 0, .presence_penalty = 2}, kConventions, nullptr);
  for (const char letter : {'a', 'b', 'c', 'd', 'a'}) EXPECT_EQ(presence.choose(four_letters(), {}), letter);
  EXPECT_EQ(Sampler({.temperature = 0, .repeat_penalty = 1.5F}, kConventions, nullptr)
                .choose(four_letters(), std::array<int, 1>{'a'}),
            'b');
}

}  // namespace
}  // namespace hearth::text
