#include "text/json_schema.h"

#include <gmock/gmock.h>

#include "hearth/error.h"
#include "text/tool_format.h"

namespace hearth::text {
namespace {

bool accepts(const Grammar& grammar, std::string_view text) {
  GrammarState state(grammar);
  return state.advance(text) && state.is_complete();
}

std::shared_ptr<const Grammar> grammar_of(const std::string& schema) {
  return reply_grammar({{.json_schema = schema}}, {});
}

void expect_only(const Grammar& grammar, std::initializer_list<const char*> good,
                 std::initializer_list<const char*> bad) {
  for (const char* text : good) EXPECT_TRUE(accepts(grammar, text)) << text;
  for (const char* text : bad) EXPECT_FALSE(accepts(grammar, text)) << text;
}

TEST(JsonSchemaTest, AnyValue) {
  expect_only(*grammar_of("{}"), {R"({"a": [1, -2.5e3, null, "\u00e9\n"], "b": {}})", "\"é😀\"", "0.0", "[]"},
              {"{a: 1}", "[1,]", "01", "\"\n\"", "\"\xC3\"", R"("\ud800")", "[1", "1 "});
}

TEST(JsonSchemaTest, RequiredAndOptionalProperties) {
  expect_only(
      *grammar_of(
          R"({"properties": {"a": {"const": 1}, "b": {"enum": ["x", 2]}, "c": {"type": ["null", "boolean"]}}, "required": ["b"]})"),
      {R"({"b":"x"})", R"({"a":1,"b":2})", "{\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": null\n}"},
      {"{}", R"({"a":1})", R"({"b":"y"})", R"({,"b":2})", R"({"b":2,"d":1})"});
}

TEST(JsonSchemaTest, LengthsAndRecursion) {
  expect_only(
      *grammar_of(
          R"({"type": "array", "minItems": 1, "maxItems": 2, "items": {"anyOf": [{"$ref": "#"}, {"type": "string", "maxLength": 1}]}})"),
      {R"(["é"])", R"([[""], "a"])"}, {"[]", R"(["ab"])", R"(["","",""])", "[[]]"});
}

TEST(JsonSchemaTest, RangesOfIntegersAreExact) {
  for (const auto [least, most] : {std::pair{0, 100}, {-128, 37}, {19, 1021}, {-300, -9}, {5, 5}}) {
    const auto grammar =
        grammar_of(Json{{"type", "integer"}, {"minimum", least}, {"exclusiveMaximum", most + 1}}.dump());
    for (int number = -400; number < 1100; ++number) {
      ASSERT_EQ(accepts(*grammar, std::to_string(number)), number >= least && number <= most) << number;
    }
  }
  expect_only(*grammar_of(R"({"type": "number", "exclusiveMinimum": -1, "maximum": 1})"), {"-0.5", "0", "0.25", "1.0"},
              {"-1", "-1.0", "1.5", "1e1"});
}

TEST(JsonSchemaTest, WhatCannotBeEnforcedIsNamed) {
  for (const auto [schema, cause] : {std::pair{R"({"type": "string", "pattern": "a"})", "'pattern'"},
                                     {R"({"$ref": "#"})", "itself"},
                                     {R"({"$ref": "#/$defs/gone"})", "not valid"},
                                     {R"({"type": "colour"})", "colour"},
                                     {R"({"type": "string", "minLength": "a"})", "not valid"},
                                     {"{", "not valid JSON"}}) {
    EXPECT_THAT([&] { grammar_of(schema); }, ::testing::ThrowsMessage<OptionError>(::testing::HasSubstr(cause)));
  }
}

TEST(JsonSchemaTest, TextIsFreeUntilAToolCallStarts) {
  const ChatOptions options{{}, {{"on", "", R"({"properties": {"room": {"type": "string", "pattern": "k"}}})"}}};
  expect_only(*reply_grammar(options, {}),
              {"a <tool <b>", "Yes.\n<<tool_call>\n{\"name\": \"on\", \"arguments\": {\"room\": \"x\"}}\n</tool_call>"},
              {"<tool_call>no", R"(<tool_call>{"name": "off", "arguments": {}}</tool_call>)"});
  expect_only(*reply_grammar(options, {"", "", "parameters"}), {"Yes {", R"({"name": "on", "parameters": {}})"},
              {"{}"});
}

}  // namespace
}  // namespace hearth::text
