#include <gmock/gmock.h>

#include "backends/cpu/cpu_backend.h"
#include "base/text.h"
#include "graph/passes.h"

namespace hearth::cpu {
namespace {

using namespace graph;

template <typename Number>
Tensor tensor_of(const std::vector<Number>& values, ElementType type, std::vector<std::int64_t> shape) {
  return {type, std::move(shape), std::as_bytes(std::span(values))};
}

/// For each of eight rows, the first and last that it sees, as in "00 03". All scores are equal, and each value marks
/// its own row.
std::string keys_seen(const Mask& mask, const Tensor* types, const std::vector<int>& lengths = {8},
                      bool is_paged = true) {
  constexpr int kSize = 64;
  Graph graph;
  const Value x = graph.add(real_input("x", 2 * kSize));
  const Value zeros = graph.add(Columns{kSize, kSize}, {x});
  const Input type_input{.name = "types", .element = Element::index, .if_unbound = Input::Default::zeros};
  graph.add_output(graph.add_attention({kSize, 1, mask}, {.queries = zeros,
                                                          .keys = zeros,
                                                          .values = graph.add(Columns{0, kSize}, {x}),
                                                          .token_types = graph.add(type_input)}));
  const auto program = load({{is_paged ? sdpa_to_paged_attention(graph, 2, false) : graph}}, {.threads = 2});
  const auto context = program->create_context();
  const auto runner = program->create_runner(0);

  const std::array pages = {0, 1};
  std::vector<Sequence> sequences;
  sequences.reserve(lengths.size());
  for (const int rows : lengths)
    sequences.push_back(
        {.context = context.get(), .rows = rows, .pages = std::span(pages).subspan(sequences.size(), 1)});
  std::vector<float> features(8 * 2 * kSize);
  for (int row = 0; row < 8; ++row) features[row * 2 * kSize + row] = 1;
  const Output output = runner->run({sequences, {{"x", features}, {"types", types}}})[0];

  std::string seen;
  for (int row = 0; row < 8; ++row) {
    std::string keys;
    for (int key = 0; key < 8; ++key) keys += output.row(row)[key] > 0.01F ? std::to_string(key) : "";
    seen += std::string{keys.front(), keys.back(), ' '};
  }
  return trim(seen);
}

const std::vector<std::int32_t> kTwoGroups = {0, 1, 1, 1, 0, 1, 1, 0};
const Mask kGrouped{true, 0, Mask::Groups::bidirectional};
const std::string kCausal = "00 01 02 03 04 05 06 07";
const std::string kBidirectional = "00 03 03 03 04 06 06 07";

TEST(TokenGroupsTest, PagedAndPlainAttentionGiveTheMasksOfTheDefinition) {
  const Tensor types = tensor_of(kTwoGroups, ElementType::i32, {8});
  const std::vector<std::tuple<int, Mask::Groups, std::string>> cases = {
      {0, Mask::Groups::causal, kCausal},
      {0, Mask::Groups::bidirectional, kBidirectional},
      {2, Mask::Groups::bidirectional, "00 03 13 13 34 46 56 67"},
      {2, Mask::Groups::bidirectional_in_window, "00 03 13 23 34 46 56 67"}};
  for (const auto& [window, groups, expected] : cases) {
    for (const bool is_paged : {true, false})
      EXPECT_EQ(keys_seen({true, window, groups}, &types, {8}, is_paged), expected);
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
