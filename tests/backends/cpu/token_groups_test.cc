#include <gmock/gmock.h>

#include "backends/cpu/cpu_backend.h"
#include "base/text.h"

namespace hearth::cpu {
namespace {

using namespace graph;

template <typename Number>
Tensor tensor_of(const std::vector<Number>& values, ElementType type, std::vector<std::int64_t> shape) {
  return {type, std::move(shape), std::as_bytes(std::span(values))};
}

/// For each of eight rows, the first and last that it sees, as in "00 03". All scores are equal, and each value marks
/// its own row.
std::string keys_seen(const Operation& attention, const Tensor* types, const std::vector<int>& lengths = {8}) {
  Graph graph;
  const Value x = graph.add(Features{}, {}, 2 * kHeadSize);
  const Value zeros = graph.add(Columns{kHeadSize}, {x}, kHeadSize);
  graph.add_output(graph.add(attention, {zeros, zeros, graph.add(Columns{0}, {x}, kHeadSize)}));
  const auto program = load({{graph}, {.layers = 1, .heads = 1, .pages = 2}}, {.threads = 2});
  const auto context = program->create_context();
  const auto runner = program->create_runner(0);

  const std::array pages = {0, 1};
  std::vector<Sequence> sequences;
  sequences.reserve(lengths.size());
  for (const int rows : lengths)
    sequences.push_back(
        {.context = context.get(), .rows = rows, .pages = std::span(pages).subspan(sequences.size(), 1)});
  std::vector<float> features(8 * 2 * kHeadSize);
  for (int row = 0; row < 8; ++row) features[row * 2 * kHeadSize + row] = 1;
  const Output output = runner->run({.sequences = sequences, .features = features, .token_type_ids = types})[0];

  std::string seen;
  for (int row = 0; row < 8; ++row) {
    std::string keys;
    for (int key = 0; key < 8; ++key) keys += output.row(row)[key] > 0.01F ? std::to_string(key) : "";
    seen += std::string{keys.front(), keys.back(), ' '};
  }
  return trim(seen);
}

constexpr HeadLayout kOneHead{0, kHeadSize, 1};
const std::vector<std::int32_t> kTwoGroups = {0, 1, 1, 1, 0, 1, 1, 0};
const PagedAttention kGrouped{kOneHead, 0, GroupMask::bidirectional};
const std::string kCausal = "00 01 02 03 04 05 06 07";
const std::string kBidirectional = "00 03 03 03 04 06 06 07";

TEST(TokenGroupsTest, PagedAndPlainAttentionGiveTheMasksOfTheDefinition) {
  const Tensor types = tensor_of(kTwoGroups, ElementType::i32, {8});
  const std::vector<std::tuple<int, GroupMask, std::string>> cases = {
      {0, GroupMask::causal, kCausal},
      {0, GroupMask::bidirectional, kBidirectional},
      {2, GroupMask::bidirectional, "00 03 13 13 34 46 56 67"},
      {2, GroupMask::bidirectional_in_window, "00 03 13 23 34 46 56 67"}};
  for (const auto& [window, groups, expected] : cases) {
    EXPECT_EQ(keys_seen(PagedAttention{kOneHead, window, groups}, &types), expected);
    const char* mask = window > 0 ? "sliding_attention" : "full_attention";
    EXPECT_EQ(keys_seen(MaskedAttention{kOneHead, mask, window, groups}, &types), expected);
  }
}

TEST(TokenGroupsTest, AGroupEndsWithItsSequence) {
  const Tensor types = tensor_of(kTwoGroups, ElementType::i32, {8});
  EXPECT_EQ(keys_seen(kGrouped, &types, {3, 5}), "00 02 02 33 34 36 36 37");
}

TEST(TokenGroupsTest, EitherRankAndAnyIntegersWillDo) {
  const std::vector<std::int64_t> wide(kTwoGroups.begin(), kTwoGroups.end());
  const std::vector<std::int16_t> middling(kTwoGroups.begin(), kTwoGroups.end());
  const std::vector<std::uint8_t> narrow(kTwoGroups.begin(), kTwoGroups.end());
  for (const Tensor& types : {tensor_of(wide, ElementType::i64, {1, 8}), tensor_of(middling, ElementType::i16, {8, 1}),
                              tensor_of(narrow, ElementType::u8, {8}), tensor_of(narrow, ElementType::i8, {8})}) {
    EXPECT_EQ(keys_seen(kGrouped, &types), kBidirectional);
  }
  const Tensor none{ElementType::i32, {0}};
  EXPECT_EQ(keys_seen(kGrouped, &none), kCausal);
  EXPECT_EQ(keys_seen(kGrouped, nullptr), kCausal);
}

TEST(TokenGroupsTest, WrongIdsAreNamed) {
  const std::vector<std::int64_t> huge = {0, 0, 0, (1LL << 32) + 1, 0, 0, 0, 0};
  const std::vector<std::int32_t> negative = {0, 0, 0, 0, 0, 0, 0, -1};
  const std::vector<std::pair<Tensor, std::string>> cases = {
      {tensor_of(kTwoGroups, ElementType::i32, {1, 1, 8}), "rank 1 or 2, not 3"},
      {tensor_of(kTwoGroups, ElementType::i32, {}), "rank 1 or 2, not 0"},
      {tensor_of(kTwoGroups, ElementType::f32, {8}), "integer type"},
      {tensor_of(kTwoGroups, ElementType::i32, {7}), "length of 7, but there are 8"},
      {tensor_of(huge, ElementType::i64, {8}), "only 0 and 1"},
      {tensor_of(negative, ElementType::i32, {8}), "value -1 at 7"}};
  for (const auto& [types, cause] : cases) {
    EXPECT_THAT([&] { keys_seen(kGrouped, &types); },
                ::testing::ThrowsMessage<std::invalid_argument>(::testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace hearth::cpu
