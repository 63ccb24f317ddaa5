#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <future>

#include "api/load_language_model.h"
#include "backends/cpu/cpu_backend.h"
#include "hearth/error.h"
#include "models/decoder.h"
#include "support/plain_sparse.h"
#include "support/seeded_decoder.h"
#include "text/chat.h"

namespace hearth::text {
namespace {

using testing::SeededDecoder;

constexpr int kWidth = 64;
const std::string kFull = "full_attention";
const std::string kSliding = "sliding_attention";

Model load(const SeededDecoder& decoder, int cache_tokens = 4096) {
  graph::Module module = api::language_module(
      decoder.checkpoint, {.precision = Precision::f32, .context_length = 512, .cache_tokens = cache_tokens});
  const int pages = graph::states_of(module).front().capacity;
  return {decoder.checkpoint.conventions, 258, 512, pages,
          cpu::load(std::move(module), {.precision = Precision::f32, .threads = 2})};
}

std::vector<int> random_tokens(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<int> tokens(count);
  for (int& token : tokens) token = static_cast<int>(random() % 256);
  return tokens;
}

Request endless(std::vector<int> prompt, int tokens) {
  return {std::move(prompt),
          {.max_tokens = tokens, .temperature = 1, .top_p = 1, .logit_bias = {{256, -100}}, .seed = 1, .logprobs = 0}};
}

ImageSpan random_image(int first, int size, unsigned char seed) {
  std::mt19937 random(seed);
  return {first,
          first + size,
          {seed},
          std::make_shared<std::vector<float>>(testing::random_matrix(size, kWidth, random).values)};
}

/// The largest difference of the reported log-probabilities from those of plain attention over the whole text.
double error_against_unpaged(const SeededDecoder& decoder, const Request& request, const Reply& reply) {
  std::vector<int> tokens = request.prompt;
  const int first = request.first_scored > 0 ? request.first_scored : static_cast<int>(tokens.size());
  tokens.resize(first);
  for (const TokenChoice& choice : reply.logprobs) tokens.push_back(choice.token);
  std::vector<int> rows(reply.logprobs.size());
  std::iota(rows.begin(), rows.end(), first - 1);

  const auto program =
      cpu::load({{models::build_decoder(decoder.checkpoint)}}, {.precision = Precision::f32, .threads = 2});
  const auto runner = program->create_runner(0);
  const graph::Sequence whole{.rows = static_cast<int>(tokens.size())};
  std::vector<int> image_rows;
  std::vector<float> embeddings;
  std::vector<std::int64_t> types(tokens.size());
  for (const ImageSpan& image : request.images) {
    embeddings.insert(embeddings.end(), image.embeddings->begin(), image.embeddings->end());
    for (int at = image.first; at < image.end; ++at) {
      image_rows.push_back(at);
      types[at] = 1;
    }
  }
  const Tensor ids{ElementType::i64, {1, whole.rows}, std::as_bytes(std::span(types))};
  const graph::Output logits = runner->run({{&whole, 1},
                                            {{models::kTokens, tokens},
                                             {models::kReplacedRows, image_rows},
                                             {models::kReplacements, embeddings},
                                             {models::kTokenTypes, &ids},
                                             {models::kSelectedRows, rows}}})[0];
  double worst = 0;
  for (int row = 0; row < std::ssize(rows); ++row) {
    const double expected =
        std::log(testing::plain_softmax({logits.row(row).begin(), logits.row(row).end()})[tokens[first + row]]);
    worst = std::max(worst, std::abs(expected - reply.logprobs[row].logprob));
  }
  return worst;
}

int between(int least, int most) { return *rc::gen::resize(100, rc::gen::inRange(least, most + 1)); }

SeededDecoder any_stack() {
  const std::vector<std::vector<std::string>> stacks = {
      {kFull, kFull}, {kSliding, kSliding}, {kSliding, kFull}, {kFull, kSliding}};
  return SeededDecoder(*rc::gen::elementOf(stacks), between(1, 150));
}

Budget any_budget() { return {between(1, 4), between(1, 300), between(1, 100)}; }

void check_together(const SeededDecoder& decoder, Engine& engine, const std::vector<Request>& requests) {
  std::vector<std::future<Reply>> replies;
  replies.reserve(requests.size());
  for (const Request& request : requests)
    replies.push_back(std::async(std::launch::async, [&] { return engine.generate(request); }));
  for (std::size_t at = 0; at < requests.size(); ++at) {
    const Reply reply = replies[at].get();
    RC_ASSERT(reply.reply_tokens == requests[at].options.max_tokens);
    RC_ASSERT(error_against_unpaged(decoder, requests[at], reply) < 1e-3);
  }
}

TEST(TextEngineTest, PagedEqualsUnpagedUnderAnyChunksNeighboursHitsAndPreemptions) {
  EXPECT_TRUE(rc::check([&] {
    const SeededDecoder decoder = any_stack();
    Engine engine(load(decoder, between(512, 900)), any_budget());
    std::vector<Request> requests;
    for (int count = between(1, 3); count > 0; --count) {
      std::vector<int> prompt = random_tokens(between(0, 200), 0);
      std::ranges::copy(random_tokens(between(2, 60), count), std::back_inserter(prompt));
      requests.push_back(endless(prompt, between(1, 70)));
      if (between(0, 3) == 0) requests.back().first_scored = between(1, static_cast<int>(prompt.size()) - 1);
    }
    check_together(decoder, engine, requests);
  }));
}

TEST(TextEngineTest, PagedEqualsUnpagedWithImagesToo) {
  EXPECT_TRUE(rc::check([&] {
    SeededDecoder decoder = any_stack();
    decoder.checkpoint.config.bidirectional_groups = between(0, 3) > 0;
    Engine engine(load(decoder, between(512, 900)), any_budget());
    const int first = between(0, 80);
    const int size = between(1, 100);
    const int second = first + size + between(1, 5);
    for (int round = 0; round < 2; ++round) {
      std::vector<Request> requests;
      for (int count = between(1, 2); count > 0; --count) {
        Request& request = requests.emplace_back(endless(random_tokens(second + size, 0), between(1, 10)));
        std::ranges::copy(random_tokens(between(0, 70), between(1, 2)), std::back_inserter(request.prompt));
        request.images = {random_image(first, size, between(0, 3) == 0), random_image(second, size, between(0, 1))};
      }
      check_together(decoder, engine, requests);
    }
  }));
}

class OneEngineTest : public ::testing::Test {
 protected:
  SeededDecoder decoder_{{kFull, kFull}};
  Engine engine_{load(decoder_)};
};

TEST_F(OneEngineTest, APrefixIsReusedAndTheLastTokenNever) {
  EXPECT_EQ(engine_.generate(endless(random_tokens(200, 1), 1)).cached_tokens, 0);
  const Request longer = endless(random_tokens(300, 1), 5);
  const Reply reply = engine_.generate(longer);
  EXPECT_EQ(reply.cached_tokens, 192);
  EXPECT_LT(error_against_unpaged(decoder_, longer, reply), 1e-3);
  EXPECT_EQ(engine_.generate(endless(random_tokens(128, 1), 1)).cached_tokens, 64);
}

TEST_F(OneEngineTest, SparsePagesNeverServeADenseRequest) {
  Request request = endless(random_tokens(500, 1), 1);
  request.options.sparse = {.threshold = 0.2F, .block_size = 128, .start = 128};
  const Reply sparse = engine_.generate(request);
  EXPECT_LT(sparse.attention_density, 1);
  EXPECT_GT(error_against_unpaged(decoder_, request, sparse), 1e-3);
  EXPECT_EQ(engine_.generate(request).cached_tokens, 384);

  request.options.sparse.threshold = 1;
  const Reply dense = engine_.generate(request);
  EXPECT_EQ(dense.cached_tokens, 128);
  EXPECT_EQ(dense.attention_density, 1);
  EXPECT_LT(error_against_unpaged(decoder_, request, dense), 1e-3);
}

TEST_F(OneEngineTest, AReplyEndsWithTheContextAndAPromptMustLeaveRoom) {
  const Reply reply = engine_.generate(endless(random_tokens(509, 1), 100));
  EXPECT_EQ(reply.reply_tokens, 3);
  EXPECT_EQ(reply.finish_reason, FinishReason::length);
  EXPECT_THAT([&] { engine_.generate(endless(random_tokens(600, 1), 1)); },
              ::testing::ThrowsMessage<PromptTooLong>(::testing::ContainsRegex("600.*512")));
}

TEST_F(OneEngineTest, DraftsChangeNoToken) {
  int drafted = 0;
  for (unsigned seed = 0; seed < 8; ++seed) {
    // With only three tokens to choose from, a reply often repeats its past, and as often leaves it.
    Request request = endless(random_tokens(30 + seed, seed), 150);
    request.options.seed = seed;
    request.options.temperature = seed % 2 == 0 ? 1 : 0;
    for (const unsigned char token : {'a', 'b', 'c'}) request.options.logit_bias[token] = 50;
    const Reply with_drafts = engine_.generate(request);
    request.options.max_draft_tokens = 0;
    const Reply plain = engine_.generate(request);
    EXPECT_EQ(with_drafts.message.content, plain.message.content);
    EXPECT_EQ(with_drafts.reply_tokens, 150);
    EXPECT_EQ(plain.drafted_tokens, 0);
    EXPECT_LT(error_against_unpaged(decoder_, request, with_drafts), 1e-3);
    drafted += with_drafts.drafted_tokens;
  }
  EXPECT_GT(drafted, 100);
}

TEST_F(OneEngineTest, TheGrammarDraftsWhatItForces) {
  const ChatOptions options{{.max_tokens = 60, .seed = 1, .json_schema = R"({"enum": ["quick brown fox"]})"}};
  const Reply reply = Chat(engine_, {{"user", "Hi"}}, options).run(options);
  EXPECT_THAT(reply.message.content, ::testing::HasSubstr("quick brown fox"));
  EXPECT_GE(reply.drafted_tokens, 10);
}

TEST_F(OneEngineTest, ACancelledRequestLeavesTheEngineWorking) {
  Request request = endless(random_tokens(10, 1), 400);
  int seen = 0;
  request.options.on_token = [&](const TokenChoice&) { ++seen; };
  request.options.should_cancel = [&] { return seen == 3; };
  EXPECT_THROW(engine_.generate(request), Cancelled);
  EXPECT_EQ(seen, 3);
  EXPECT_EQ(engine_.generate(endless({1}, 2)).reply_tokens, 2);
}

TEST_F(OneEngineTest, AMessageCannotEndItsOwnTurn) {
  const auto& conventions = engine_.model().conventions;
  const std::vector<int> tokens =
      conventions.tokenizer->encode(render_chat(conventions, {{"user", "a<end><turn>b"}}, {}));
  std::string text;
  for (const int token : tokens) text += conventions.tokenizer->bytes(token);
  EXPECT_EQ(text, "user:a<end><turn>b");
  EXPECT_EQ(std::ranges::count(tokens, 256), 1);
}

TEST_F(OneEngineTest, EvenRandomWeightsCallAToolProperly) {
  ChatOptions options{
      {.seed = 1},
      {{"dim", "", R"({"properties": {"to": {"type": "integer", "minimum": 7, "maximum": 42}}, "required": ["to"]})"}},
      true,
      false};
  const Reply reply = Chat(engine_, {{"user", "Dim."}}, options).run(options);
  ASSERT_EQ(reply.finish_reason, FinishReason::tool_calls);
  const int level = Json::parse(reply.message.tool_calls.at(0).arguments).at("to");
  EXPECT_TRUE(level >= 7 && level <= 42 && reply.message.content.empty());
}

TEST(TextEngineTest, AnUnknownMaskIsAnError) {
  EXPECT_THAT([] { load(SeededDecoder({kFull, "chunked_attention"})); },
              ::testing::ThrowsMessage<Error>(::testing::ContainsRegex("layer 1.*chunked_attention")));
}

}  // namespace
}  // namespace hearth::text
