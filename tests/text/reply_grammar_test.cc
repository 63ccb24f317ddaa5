#include "text/reply_grammar.h"

#include <gmock/gmock.h>

#include "hearth/error.h"
#include "text/grammar_state.h"

namespace hearth::text {
namespace {

using Texts = std::initializer_list<const char*>;

/// Nothing if the sampler would refuse one of the bytes.
std::optional<GrammarState> state_after(const ReplyGrammar& grammar, std::string_view text, bool is_strict = false) {
  GrammarState state(grammar);
  if (is_strict) state.be_strict();
  const auto takes = [&](const char& byte) { return state.advance({&byte, 1}) && !state.is_dead_end(); };
  return std::ranges::all_of(text, takes) ? std::optional(state) : std::nullopt;
}

bool accepts(const ReplyGrammar& grammar, std::string_view text, bool is_strict = false) {
  const auto state = state_after(grammar, text, is_strict);
  return state && state->is_complete();
}

std::shared_ptr<const ReplyGrammar> grammar_of(const std::string& schema) {
  return reply_grammar({{.json_schema = schema}}, {});
}

void expect_only(const ReplyGrammar& grammar, Texts good, Texts bad, bool is_strict = false) {
  for (const char* text : good) EXPECT_TRUE(accepts(grammar, text, is_strict)) << text;
  for (const char* text : bad) EXPECT_FALSE(accepts(grammar, text, is_strict)) << text;
}

TEST(JsonSchemaTest, AnyValue) {
  expect_only(*grammar_of("{}"),
              {R"({"a": [1, -2.5e3, null, "\u00e9\n\ud83d\ude00"], "b": {}})", "\"é😀\"", "0.0", "[]", "\n1\n"},
              {"{a: 1}", "[1,]", "01", "1.", "1e999", "\"\n\"", "\"\xC3\"", "\"\xC0\x80\"", "\"\xED\xA0\x80\"",
               R"("\ud800")", R"("\udc00")", "[1", "[1}", "tru", R"({"a": 1, "a": 1})"});
}

TEST(JsonSchemaTest, PropertiesComeInAnyOrder) {
  expect_only(*grammar_of(R"({"properties": {"a": {"const": 1}, "b": {"enum": ["x", 2]}}, "required": ["b"]})"),
              {R"({"b":"x"})", R"({"b":2,"a":1})", "{\n  \"a\": 1,\n  \"b\": 2,\n  \"d\": null\n}"},
              {"{}", R"({"a":1})", R"({"b":"y"})", R"({,"b":2})"});
}

TEST(JsonSchemaTest, AfterARefusalOnlyThePlainFormIsLeft) {
  const auto grammar = grammar_of(R"({"properties": {"a": {"type": "integer"}}, "allOf": [{"required": ["b"]}]})");
  const Texts loose = {R"({"b":1,"c":1})", R"({"b":  1})",       R"({"b":1e1})",
                       R"({"\u0062":1})",  R"({"b":1,"a":1.0})", "{\"b\":1}\n"};
  expect_only(*grammar, loose, {});
  expect_only(*grammar, {R"({"b": 1.5, "a": 1})"}, loose, /*is_strict=*/true);
  EXPECT_FALSE(state_after(*grammar, R"({"b":1,"a":1,)", /*is_strict=*/true));
}

TEST(JsonSchemaTest, LengthsAndRecursion) {
  expect_only(*grammar_of(R"({"type": "array", "minItems": 1, "maxItems": 2,
                              "items": {"anyOf": [{"$ref": "#"}, {"type": "string", "maxLength": 1}]}})"),
              {R"(["é"])", R"([[""], "a"])"}, {"[]", R"(["ab"])", R"(["","",""])", "[[]]"});
}

TEST(JsonSchemaTest, KeywordsHoldTogether) {
  expect_only(*grammar_of(R"({"type": "integer", "anyOf": [{"minimum": 5}, {"maximum": 0}]})"), {"5", "-1", "10"},
              {R"("hello")", "1", "5.5"});
  expect_only(*grammar_of(R"({"$ref": "#/$defs/a", "maxLength": 1, "$defs": {"a": {"type": "string"}}})"), {R"("a")"},
              {R"("ab")", "1"});
  expect_only(*grammar_of(R"({"required": ["a"]})"), {R"({"a":1})"}, {"{}"});
  expect_only(*grammar_of(R"({"prefixItems": [{"const": 1}], "minItems": 2})"), {"[1,2]"}, {"[1]"});
}

TEST(JsonSchemaTest, RangesAreExact) {
  for (const auto [least, most] : {std::pair{0, 100}, {-128, 37}, {19, 1021}, {-300, -9}, {5, 5}}) {
    const auto grammar =
        grammar_of(Json{{"type", "integer"}, {"minimum", least}, {"exclusiveMaximum", most + 1}}.dump());
    for (int number = -400; number < 1100; ++number) {
      ASSERT_EQ(accepts(*grammar, std::to_string(number)), number >= least && number <= most) << number;
    }
  }
  expect_only(*grammar_of(R"({"exclusiveMinimum": -1, "maximum": 1})"), {"-0.5", "0", "0.25", "1.0", "1e-05"},
              {"-1", "-1.0", "1.5", "1e1"});
  expect_only(*grammar_of(R"({"minimum": 0.1, "maximum": 0.9})"), {"0.1", "0.35", "0.9"}, {"0", "0.09", "0.91", "1"});
  expect_only(*grammar_of(R"({"exclusiveMaximum": 1700000100})"), {"1700000099"}, {"1700000100", "1700000120"});
  expect_only(*grammar_of(R"({"multipleOf": 0.1})"), {"0.3", "7", "-21.7"}, {"0.35"});
}

TEST(JsonSchemaTest, Formats) {
  expect_only(*grammar_of(R"({"format": "date"})"), {R"("2027-03-03")", R"("2028-02-29")"},
              {R"("March 3rd, 2027")", R"("2027-02-29")", R"("2027-04-31")"});
  expect_only(*grammar_of(R"({"format": "duration"})"), {R"("PT5M")", R"("P1DT2.5S")"}, {R"("P")", R"("PT")"});
}

TEST(JsonSchemaTest, NoByteLeadsToWhereNothingFits) {
  const auto unique = grammar_of(R"({"items": {"enum": ["light", "lock", "灯"]}, "uniqueItems": true})");
  for (const char* start : {R"(["light", "l)", R"(["light", "\u70)"}) EXPECT_TRUE(state_after(*unique, start)) << start;
  for (const char* start : {R"(["light", "li)", R"(["灯", "\u7)", R"(["light", "lock", "灯",)"})
    EXPECT_FALSE(state_after(*unique, start)) << start;
  const auto both = grammar_of(R"({"allOf": [{"enum": ["ab", "cd"]}, {"enum": ["ax", "cd"]}]})");
  EXPECT_FALSE(state_after(*both, R"("a)"));
  EXPECT_TRUE(accepts(*grammar_of(R"({"pattern": "^\\p{Thai}{2}$"})"), R"("ไฟ")"));
}

TEST(JsonSchemaTest, AnEnumOfThousands) {
  Json names;
  for (int number = 0; number < 5000; ++number) names.push_back(std::format("light.room_{}", number));
  expect_only(*grammar_of(Json{{"enum", names}}.dump()), {R"("light.room_4999")"}, {R"("light.room_5000")"});
}

TEST(JsonSchemaTest, WhatCannotBeEnforcedIsNamed) {
  for (const auto [schema, cause] : {std::pair{R"({"pattern": "("})", "'pattern' is not a regular expression"},
                                     {R"({"$ref": "#"})", "itself"},
                                     {R"({"minItems": 10001})", "'minItems' must be at most 10000"},
                                     {R"({"$ref": "#/$defs/gone"})", "not there"},
                                     {R"({"$ref": "other.json"})", "outside"},
                                     {R"({"type": "colour"})", "colour"},
                                     {R"({"items": {"minLength": "a"}})", "'items/minLength' must be a count"},
                                     {R"({"allOf": [{}], "unevaluatedProperties": false})", "cannot be enforced"},
                                     {R"({"type": "null", "const": true})", "no value at all"},
                                     {"{", "not valid JSON"}}) {
    EXPECT_THAT([&] { grammar_of(schema); }, ::testing::ThrowsMessage<OptionError>(::testing::HasSubstr(cause)));
  }
}

const Tool kSwitch{"on", "", R"({"properties": {"area": {"type": "string"}, "domain": {"type": "array"}}})"};

TEST(ToolGrammarTest, TextIsFreeUntilACallStarts) {
  expect_only(*reply_grammar({{}, {kSwitch}}, {}),
              {"a <tool <b>", "Yes.\n<<tool_call>\n{\"name\": \"on\", \"arguments\": {}}\n</tool_call> Done.",
               R"(<tool_call>{"arguments": {"domain": ["light"], "area": "Kitchen"}, "name": "on"}</tool_call>)"},
              {"<tool_call>no", R"(<tool_call>{"name": "off", "arguments": {}}</tool_call>)",
               R"(<tool_call>{"name": "on", "arguments": {"room": "Kitchen"}}</tool_call>)"});
}

TEST(ToolGrammarTest, ReasoningIsFree) {
  const char* rest = R"(Should I write <tool_call>? </think> <tool_call>{"name": "on", "arguments": {}}</tool_call>)";
  EXPECT_TRUE(accepts(*reply_grammar({{}, {kSwitch}}, {}), std::string("<think>") + rest));
  EXPECT_TRUE(accepts(*reply_grammar({{}, {kSwitch}}, {}, /*starts_in_reasoning=*/true), rest));
  const GenerateOptions number{.json_schema = R"({"type": "integer"})"};
  expect_only(*reply_grammar({number, {}, false, true, /*think=*/true}, {}), {"<think>Hm.</think>\n\n7"}, {"<think>7"});
  expect_only(*reply_grammar({number}, {}), {"7"}, {"<think>Hm.</think>7"});
}

TEST(ToolGrammarTest, LlamasCallMayOpenWithItsTag) {
  const auto grammar = reply_grammar({{}, {kSwitch}}, {"", "", "parameters", true, 7});
  expect_only(*grammar, {"Yes {", R"({"name": "on", "parameters": {}})"}, {"{}", " {}"});
  GrammarState state(*grammar);
  ASSERT_TRUE(state.advance_by_special(7));
  EXPECT_FALSE(GrammarState(state).advance("Yes"));
  EXPECT_TRUE(state.advance(R"({"name": "on", "parameters": {}})") && state.is_complete());
}

TEST(ToolGrammarTest, ACallCanBeRequiredAndLimitedToOne) {
  const std::string call = R"(<tool_call>{"name": "on", "arguments": {}}</tool_call>)";
  const std::string two = call + '\n' + call;
  expect_only(*reply_grammar({{}, {kSwitch}, true, true}, {}), {two.c_str()}, {"", "Yes"});
  expect_only(*reply_grammar({{}, {kSwitch}, true, false}, {}), {call.c_str()}, {two.c_str()});
}

TEST(ToolGrammarTest, AMalformedKeywordIsNamedAndCostsNoTool) {
  ChatOptions options{{},
                      {{"pick", "", R"({"properties": {"room": {"enum": []}}, "required": null})"},
                       {"time", "", R"({"properties": []})"},
                       {"loop", "", R"({"$ref": "#"})"},
                       kSwitch}};
  std::vector<std::string> warnings;
  options.on_warning = [&](const std::string& warning) { warnings.push_back(warning); };
  expect_only(*reply_grammar(options, {}),
              {R"(<tool_call>{"name": "on", "arguments": {"area": "a"}}</tool_call>)",
               R"(<tool_call>{"name": "pick", "arguments": {"room": "a"}}</tool_call>)"},
              {R"(<tool_call>{"name": "time", "arguments": {"room": "a"}}</tool_call>)"});
  using ::testing::HasSubstr;
  EXPECT_THAT(warnings, ::testing::ElementsAre(HasSubstr("pick, 'required' must be"),
                                               HasSubstr("pick, 'properties/room/enum' must be"),
                                               HasSubstr("time, 'properties' must be"), HasSubstr("loop")));
}

}  // namespace
}  // namespace hearth::text
