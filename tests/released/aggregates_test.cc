// A program may fill a struct by position, so a new field can only go at the end. Neighbouring fields get different
// values here, so that two that change places show even where their types are the same.

#include <gtest/gtest.h>

#include <tuple>
#include <type_traits>

#include "hearth/error.h"
#include "hearth/generate_options.h"
#include "hearth/language_model.h"
#include "hearth/listener.h"
#include "hearth/model_options.h"
#include "hearth/reply.h"
#include "hearth/speech_model.h"
#include "hearth/transcribe_options.h"
#include "hearth/transcript.h"

namespace {

using namespace std::string_literals;

/// Compiles only if the fields have exactly the types of the expected values.
template <typename... Fields>
void expect_fields(const std::tuple<const Fields&...>& fields, const std::tuple<Fields...>& expected) {
  EXPECT_EQ(fields, expected);
}

template <typename... Enums>
std::vector<int> numbers_of(Enums... values) {
  return {static_cast<int>(values)...};
}

static_assert(std::is_convertible_v<hearth::Error*, std::runtime_error*>);
static_assert(std::is_convertible_v<hearth::OptionError*, hearth::Error*>);
static_assert(std::is_convertible_v<hearth::PromptTooLong*, hearth::OptionError*>);
static_assert(std::is_convertible_v<hearth::BadImage*, hearth::Error*>);
static_assert(std::is_convertible_v<hearth::Cancelled*, hearth::Error*>);
static_assert(std::is_copy_assignable_v<hearth::SpeechModel> && std::is_copy_assignable_v<hearth::LanguageModel>);
static_assert(std::is_nothrow_move_constructible_v<hearth::Listener>);
static_assert(std::is_nothrow_move_assignable_v<hearth::Listener>);

TEST(ReleasedTypes, Errors) {
  EXPECT_STREQ(hearth::Error("a").what(), "a");
  EXPECT_STREQ(hearth::OptionError("b"s).what(), "b");
  EXPECT_STREQ(hearth::PromptTooLong("c").what(), "c");
  EXPECT_STREQ(hearth::BadImage("d").what(), "d");
  EXPECT_STREQ(hearth::Cancelled().what(), "cancelled");
}

TEST(ReleasedTypes, Enumerators) {
  using hearth::FinishReason, hearth::ImageDetail, hearth::Precision, hearth::Windowing;
  EXPECT_EQ(numbers_of(Precision::int8, Precision::f32, Precision::int4, Precision::f16), numbers_of(0, 1, 2, 3));
  EXPECT_EQ(numbers_of(Windowing::speech, Windowing::sequential, Windowing::full), numbers_of(0, 1, 2));
  EXPECT_EQ(numbers_of(ImageDetail::automatic, ImageDetail::low, ImageDetail::high), numbers_of(0, 1, 2));
  EXPECT_EQ(numbers_of(FinishReason::stop, FinishReason::length, FinishReason::tool_calls), numbers_of(0, 1, 2));
}

TEST(ReleasedTypes, ModelOptions) {
  std::string warning;
  const auto on_download = [](const hearth::DownloadProgress& p) {
    expect_fields(std::tie(p.file, p.bytes_done, p.bytes_total, p.file_number, p.file_count),
                  std::tuple("f"s, std::uint64_t{1}, std::uint64_t{2}, 3, 4));
  };
  const auto on_warning = [&](const std::string& text) { warning = text; };
  const hearth::ModelOptions o{"cpu", hearth::Precision::int4, 1,   false, on_download, on_warning, 2,
                               3,     hearth::Precision::f32,  true};
  expect_fields(
      std::tie(o.device, o.precision, o.threads, o.word_timestamps, o.context_length, o.cache_tokens, o.cache_precision,
               o.static_shapes),
      std::tuple("cpu"s, hearth::Precision::int4, 1, false, 2, 3, std::optional(hearth::Precision::f32), true));
  o.on_download({"f", 1, 2, 3, 4});
  o.on_warning("w");
  EXPECT_EQ(warning, "w");
}

TEST(ReleasedTypes, TranscribeOptions) {
  std::string heard;
  const auto on_progress = [](const hearth::Progress& p) {
    expect_fields(std::tie(p.seconds_done, p.seconds_total), std::tuple(1.0, std::optional(2.0)));
  };
  const auto on_text = [&](const std::string& text) { heard += text; };
  const auto on_segment = [&](const hearth::Segment& segment) { heard += segment.text; };
  const auto yes = [] { return true; };
  const auto full = hearth::Windowing::full;
  const hearth::TranscribeOptions o{"de", true, false, full, true, false, 1,     2,  "p",         true,       3,  4,
                                    5,    6,    7,     8,    9,    10,    false, 11, on_progress, on_segment, yes};
  expect_fields(std::tie(o.language, o.translate, o.detect_language_only, o.windowing, o.word_timestamps,
                         o.segment_timestamps, o.offset, o.duration, o.prompt, o.carry_prompt, o.max_context),
                std::tuple("de"s, true, false, full, true, false, 1.0, 2.0, "p"s, true, 3));
  expect_fields(std::tie(o.beam_size, o.best_of, o.temperature, o.temperature_increment, o.compression_ratio_threshold,
                         o.logprob_threshold, o.no_speech_threshold, o.suppress_non_speech, o.seed),
                std::tuple(4, 5, 6.F, 7.F, 8.F, 9.F, 10.F, false, std::uint64_t{11}));
  o.on_progress({1, 2.0});
  o.on_segment({"a"});
  EXPECT_TRUE(o.should_cancel());

  const hearth::ListenOptions live{on_text, false};
  live.on_text("b");
  EXPECT_FALSE(live.keep_segments);
  EXPECT_EQ(heard, "ab");
}

TEST(ReleasedTypes, Transcript) {
  const hearth::Word w{"w", 1, 2, 3};
  const hearth::Segment s{"s", 1, 2, {w}, {3, 4}, 5, 6, 7, 8, 9};
  const hearth::Transcript t{"t", "de", 1, true, 2, {s}, 3, 4};
  expect_fields(std::tie(w.text, w.start, w.end, w.probability), std::tuple("w"s, 1.0, 2.0, 3.F));
  expect_fields(std::tie(s.text, s.start, s.end, s.words.at(0).text, s.tokens, s.seek, s.temperature, s.avg_logprob,
                         s.compression_ratio, s.no_speech_prob),
                std::tuple("s"s, 1.0, 2.0, "w"s, std::vector{3, 4}, std::int64_t{5}, 6.F, 7.F, 8.F, 9.F));
  expect_fields(std::tie(t.text, t.language, t.language_probability, t.translated, t.duration, t.segments.at(0).text,
                         t.windows, t.redone_windows),
                std::tuple("t"s, "de"s, 1.F, true, 2.0, "s"s, 3, 4));
}

TEST(ReleasedTypes, GenerateAndChatOptions) {
  std::string calls;
  const auto on_text = [&](const std::string& text) { calls += "text " + text; };
  const auto on_token = [&](const hearth::TokenChoice&) { calls += ", token"; };
  const auto on_reasoning = [&](const std::string& text) { calls += ", reasoning " + text; };
  const auto on_tool_call = [&](const hearth::ToolCall& call) { calls += ", call " + call.name; };
  const auto yes = [] { return true; };
  const hearth::SparseAttention sparse{1, 2, 3, 4};
  const hearth::GenerateOptions g{1,           {"s"}, 2.F, 3.F, 4,      5,       6,        7,  8,
                                  {{9, 10.F}}, 11,    12,  "j", sparse, on_text, on_token, yes};
  const hearth::Tool tool{"n", "d", "p"};
  const hearth::ChatOptions c{g, {tool}, true, false, true, on_reasoning, on_tool_call};

  expect_fields(std::tie(g.sparse.threshold, g.sparse.block_size, g.sparse.stride, g.sparse.start),
                std::tuple(1.F, 2, 3, 4));
  expect_fields(std::tie(g.max_tokens, g.stop, g.temperature, g.top_p, g.top_k, g.min_p),
                std::tuple(1, std::vector{"s"s}, std::optional(2.F), std::optional(3.F), std::optional(4), 5.F));
  expect_fields(std::tie(g.presence_penalty, g.frequency_penalty, g.repeat_penalty, g.logit_bias, g.seed, g.logprobs,
                         g.json_schema),
                std::tuple(6.F, 7.F, 8.F, std::map<int, float>{{9, 10.F}}, std::optional<std::uint64_t>(11),
                           std::optional(12), "j"s));
  expect_fields(std::tie(tool.name, tool.description, tool.parameters), std::tuple("n"s, "d"s, "p"s));
  expect_fields(std::tie(c.max_tokens, c.tools.at(0).name, c.must_call_tool, c.parallel_tool_calls, c.think),
                std::tuple(1, "n"s, true, false, std::optional(true)));
  c.on_text("a");
  c.on_token({});
  c.on_reasoning("b");
  c.on_tool_call({"c"});
  EXPECT_TRUE(c.should_cancel());
  EXPECT_EQ(calls, "text a, token, reasoning b, call c");
}

TEST(ReleasedTypes, Reply) {
  const hearth::ToolCall call{"n", "a"};
  const hearth::Image image{"b", hearth::ImageDetail::low, 1, "n"};
  const hearth::Message m{"r", "c", {call}, "t", {image}};
  const hearth::TokenLogprob token{1, "b", 2};
  const hearth::TokenChoice choice{token, {token}};
  const hearth::Reply r{m, hearth::FinishReason::length, {choice}, 1, 2, 3, 4, 5, 6};

  expect_fields(std::tie(call.name, call.arguments), std::tuple("n"s, "a"s));
  expect_fields(std::tie(image.bytes, image.detail, image.offset, image.name),
                std::tuple("b"s, hearth::ImageDetail::low, std::size_t{1}, "n"s));
  expect_fields(std::tie(m.role, m.content, m.tool_calls.at(0).name, m.reasoning, m.images.at(0).bytes),
                std::tuple("r"s, "c"s, "n"s, "t"s, "b"s));
  expect_fields(std::tie(choice.token, choice.bytes, choice.logprob, choice.likeliest.at(0).token),
                std::tuple(1, "b"s, 2.F, 1));
  expect_fields(std::tie(r.message.role, r.finish_reason, r.logprobs.at(0).token, r.prompt_tokens, r.cached_tokens,
                         r.reply_tokens, r.prompt_seconds, r.reply_seconds, r.attention_density),
                std::tuple("r"s, hearth::FinishReason::length, 1, 1, 2, 3, 4.0, 5.0, 6.0));
}

}  // namespace
