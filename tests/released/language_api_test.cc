#include <gtest/gtest.h>

#include "hearth/language_model.h"

namespace {

const hearth::LanguageModel& smollm2() {
  static const hearth::LanguageModel model = hearth::LanguageModel::load(
      "smollm2-135m", {.context_length = 512, .cache_tokens = 2048, .cache_precision = hearth::Precision::int8});
  return model;
}

std::vector<hearth::Message> capital_question() { return {{"user", "What is the capital of France?"}}; }

hearth::ChatOptions greedy_chat() {
  hearth::ChatOptions options;
  options.temperature = 0;
  options.max_tokens = 12;
  return options;
}

TEST(ReleasedLanguage, ChatsAndStreams) {
  std::string pieces;
  hearth::ChatOptions options = greedy_chat();
  options.think = false;
  options.on_text = [&](const std::string& piece) { pieces += piece; };
  options.on_reasoning = [](const std::string& piece) { ADD_FAILURE() << piece; };
  const hearth::Reply reply = smollm2().chat(capital_question(), options);
  EXPECT_EQ(reply.message.role, "assistant");
  EXPECT_EQ(reply.message.content, pieces);
  EXPECT_NE(pieces.find("Paris"), std::string::npos) << pieces;
  EXPECT_TRUE(reply.prompt_tokens > 7 && reply.reply_tokens > 0 && reply.prompt_seconds > 0);
  EXPECT_EQ(reply.attention_density, 1);
}

TEST(ReleasedLanguage, CompletesWithEveryOption) {
  int tokens = 0;
  const hearth::Reply reply = smollm2().complete(
      "The capital of France is", {.max_tokens = 2,
                                   .stop = {"abacus"},
                                   .temperature = 0.1F,
                                   .top_p = 0.5F,
                                   .top_k = 1,
                                   .min_p = 0.1F,
                                   .presence_penalty = 0.1F,
                                   .frequency_penalty = 0.1F,
                                   .repeat_penalty = 1.01F,
                                   .logit_bias = {{2, -100.F}},
                                   .seed = 1,
                                   .logprobs = 3,
                                   .sparse = {.threshold = 0.9F, .block_size = 128, .stride = 16, .start = 0},
                                   .on_token = [&](const hearth::TokenChoice&) { ++tokens; },
                                   .should_cancel = [] { return false; }});
  EXPECT_EQ(reply.finish_reason, hearth::FinishReason::length);
  EXPECT_EQ(tokens, 2);
  EXPECT_EQ(reply.logprobs.at(0).bytes, " Paris");
  EXPECT_EQ(reply.logprobs.at(0).likeliest.size(), 3U);
}

TEST(ReleasedLanguage, ReusesAPrefix) {
  const std::string digits(150, '7');
  EXPECT_EQ(smollm2().complete(digits, {.max_tokens = 1}).cached_tokens, 0);
  EXPECT_GE(smollm2().complete(digits, {.max_tokens = 1}).cached_tokens, 64);
}

TEST(ReleasedLanguage, KeepsToASchema) {
  hearth::ChatOptions options = greedy_chat();
  options.json_schema = R"({"const": "Rome"})";
  const hearth::Reply reply = smollm2().chat(capital_question(), options);
  EXPECT_EQ(reply.message.content, R"("Rome")");
  EXPECT_EQ(reply.finish_reason, hearth::FinishReason::stop);
}

TEST(ReleasedLanguage, CallsAToolAndReadsItsResult) {
  std::string called;
  hearth::ChatOptions options = greedy_chat();
  options.max_tokens = 60;
  options.tools = {{"atlas", "Finds a capital.",
                    R"({"type": "object", "properties": {"land": {"const": "France"}}, "required": ["land"]})"}};
  options.must_call_tool = true;
  options.parallel_tool_calls = false;
  options.on_tool_call = [&](const hearth::ToolCall& call) { called += call.name; };
  std::vector<hearth::Message> messages = capital_question();
  const hearth::Reply reply = smollm2().chat(messages, options);
  EXPECT_EQ(reply.finish_reason, hearth::FinishReason::tool_calls);
  EXPECT_EQ(called, "atlas");
  EXPECT_NE(reply.message.tool_calls.at(0).arguments.find("France"), std::string::npos);

  messages.insert(messages.end(), {reply.message, {"tool", "Paris"}});
  EXPECT_GT(smollm2().chat(messages, greedy_chat()).reply_tokens, 0);
}

TEST(ReleasedLanguage, ThrowsItsKindsOfError) {
  EXPECT_THROW(hearth::LanguageModel::load("./absent"), hearth::Error);
  EXPECT_THROW(smollm2().complete(std::string(600, '7')), hearth::PromptTooLong);
  EXPECT_THROW(smollm2().complete("a", {.temperature = -1.F}), hearth::OptionError);
  EXPECT_THROW(smollm2().complete("a", {.should_cancel = [] { return true; }}), hearth::Cancelled);
  EXPECT_THROW(smollm2().chat({{.role = "user", .content = "Who?", .images = {{.bytes = "none"}}}}), hearth::Error);
}

}  // namespace
