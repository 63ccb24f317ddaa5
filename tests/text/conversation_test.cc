#include "text/conversation.h"

#include <gmock/gmock.h>

#include "support/seeded_decoder.h"
#include "text/chat.h"

namespace hearth::text {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

/// Under a template that insists on what Gemma's does.
std::string render_strictly(const std::vector<Message>& messages, const ChatOptions& options = {}) {
  formats::LanguageConventions conventions = testing::byte_conventions();
  conventions.chat_template = R"({% set skip = 1 if messages[0].role == 'system' else 0 %}
{%- for m in messages %}
{%- if loop.index0 >= skip and m.role != ['user', 'assistant'][(loop.index0 - skip) % 2] %}
{{- raise_exception('Conversation roles must alternate') }}
{%- endif %}[{{ m.role }}]{{ m.content }}
{%- endfor %})";
  return render_chat(conventions, messages, options);
}

TEST(ConversationTest, NeighbouringTurnsAreMergedWhereTheTemplateInsists) {
  EXPECT_EQ(render_strictly({{"assistant", "a"}, {"user", "b"}}), "[user][assistant]a[user]b");
  EXPECT_EQ(render_strictly({{"system", "a"}, {"system", "b"}, {"user", "c"}, {"system", "d"}, {"user", "e"}}),
            "[system]a\n\nb[user]c\n\nd\n\ne");
  EXPECT_THAT(render_strictly({{"system", "a"}, {"assistant", "", {{"on", "{}"}}}, {"tool", "b"}, {"user", "c"}}),
              HasSubstr("[system]a[user][assistant]<tool_call>"));
}

TEST(ConversationTest, WhatChangesInTheSystemMessageComesAfterTheTools) {
  EXPECT_THAT(render_strictly({{"system", "It is 7:05."}, {"user", "Hi"}}, {{}, {{"on"}}}),
              ::testing::EndsWith("</tool_call>\n\nIt is 7:05.[user]Hi"));
}

TEST(ConversationTest, TheModelSeesASchemaThatHasDescriptions) {
  Json schema = {{"properties", {{"room", {{"enum", std::vector<std::string>(5000, "attic")}}}}}};
  EXPECT_EQ(render_strictly({{"user", "Hi"}}, {{.json_schema = schema.dump()}}), "[user]Hi");
  schema["properties"]["room"]["description"] = "Where the speaker is";
  EXPECT_THAT(render_strictly({{"user", "Hi"}}, {{.json_schema = schema.dump()}}),
              ::testing::AllOf(HasSubstr("Where the speaker is"), Not(HasSubstr("attic"))));
}

}  // namespace
}  // namespace hearth::text
