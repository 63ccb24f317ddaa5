#include <gtest/gtest.h>

#include "text/reply_parser.h"
#include "text/text_stream.h"

namespace hearth::text {
namespace {

TEST(TextStreamTest, HoldsBackPartsOfCharactersAndOfStopStrings) {
  TextStream stream({"END"});
  EXPECT_EQ(stream.push("caf\xC3"), "caf");
  EXPECT_EQ(stream.push("\xA9 EN"), "é ");
  EXPECT_EQ(stream.push("E"), "EN");
  EXPECT_EQ(stream.push("ND more"), "");
  EXPECT_TRUE(stream.has_stopped());
  EXPECT_EQ(stream.finish(), "");
}

TEST(TextStreamTest, BrokenCharactersAreReplaced) {
  TextStream stream({});
  EXPECT_EQ(stream.push("a\x80 \xE2\x82"), "a\uFFFD ");
  EXPECT_EQ(stream.finish(), "\uFFFD");
}

/// Fed a byte at a time, which must give what the whole at once gives.
Message parse(std::string_view text, const ToolFormat& format = {}, bool was_cut = false) {
  std::string told;
  ChatOptions options{{.on_text = [&](const std::string& piece) { told += piece; }}, {{"on"}}};
  ReplyParser by_bytes(options, format, false);
  for (const char& byte : text) by_bytes.push({&byte, 1});
  Message message = by_bytes.finish(was_cut);
  EXPECT_EQ(told, message.content);
  ReplyParser at_once(options, format, false);
  at_once.push(text);
  EXPECT_EQ(at_once.finish(was_cut).content, message.content);
  return message;
}

TEST(ReplyParserTest, SortsReasoningContentAndCalls) {
  const Message message = parse(
      "<think>\nHm.\n</think>\n\nA < b.\n<tool_call>\n{\"name\": \"on\", \"arguments\": {\"s\": "
      "\"</tool_call>\"}}\n</tool_call>\n"
      "<tool_call>{\"name\": \"on\", \"arguments\": {}}</tool_call>\n");
  EXPECT_EQ(message.reasoning, "Hm.");
  EXPECT_EQ(message.content, "A < b.");
  ASSERT_EQ(message.tool_calls.size(), 2);
  EXPECT_EQ(message.tool_calls[0].arguments, R"({"s":"</tool_call>"})");
}

TEST(ReplyParserTest, ACallThatWasCutShortLeavesNoMarkup) {
  for (const char* text : {"Yes. <tool_ca", "Yes. <tool_call>{\"na"}) EXPECT_EQ(parse(text, {}, true).content, "Yes.");
  EXPECT_EQ(parse(R"({"name": "on", "para)", {"", "", "parameters"}, true).content, "");
  EXPECT_EQ(parse(R"(<tool_call>{"name": "on", "arguments": {}}</tool)", {}, true).tool_calls.size(), 1);
}

TEST(ReplyParserTest, LlamasCallIsBareJson) {
  const ToolFormat llama{"", "", "parameters"};
  EXPECT_EQ(parse(R"({"name": "on", "parameters": {"a": 1}})", llama).tool_calls.at(0).arguments, R"({"a":1})");
  EXPECT_EQ(parse("Use {this}. ", llama).content, "Use {this}. ");
}

}  // namespace
}  // namespace hearth::text
