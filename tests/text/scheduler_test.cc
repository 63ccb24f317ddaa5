#include "text/scheduler.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace hearth::text {
namespace {

Sequence sequence_of(int size, int token) { return {std::vector(size, token)}; }

/// Does a step as the engine would, with `token` as every answer. Returns each sequence's rows.
std::map<const Sequence*, int> step(Scheduler& scheduler, int token = 0) {
  std::map<const Sequence*, int> rows;
  for (const Chunk& chunk : scheduler.plan()) {
    scheduler.commit(chunk);
    if (chunk.sequence->remaining() == 0) chunk.sequence->tokens.push_back(token);
    rows[chunk.sequence] = chunk.rows;
  }
  return rows;
}

TEST(SchedulerTest, ALongPromptHoldsUpNeitherAReplyNorAShortPrompt) {
  Scheduler scheduler(1000, {});
  Sequence reply = sequence_of(1, 1);
  Sequence document = sequence_of(10000, 2);
  Sequence command = sequence_of(30, 3);
  scheduler.add(document);
  EXPECT_EQ(step(scheduler)[&document], 512);
  scheduler.add(reply);
  auto rows = step(scheduler);
  EXPECT_EQ(std::pair(rows[&reply], rows[&document]), std::pair(1, 128));
  scheduler.add(command);
  rows = step(scheduler);
  EXPECT_EQ(std::pair(rows[&reply], rows[&command]), std::pair(1, 30));
}

TEST(SchedulerTest, SparseChunksEndOnBlocksEvenPastTheBudget) {
  Scheduler scheduler(100, {.alone = 100});
  Sequence sequence = sequence_of(1000, 1);
  sequence.sparse = {0.5F, 192, 8, 0, 900};
  scheduler.add(sequence);
  for (const int expected : {192, 192, 192, 192, 192, 40}) EXPECT_EQ(step(scheduler)[&sequence], expected);
}

TEST(SchedulerTest, AChunkEndsBeforeAnImageOrTakesItWhole) {
  Scheduler scheduler(100, {.alone = 128});
  Sequence sequence = sequence_of(700, 1);
  sequence.images = {{10, 266}, {270, 526}};
  scheduler.add(sequence);
  for (const int expected : {10, 256, 4, 256, 114, 60}) EXPECT_EQ(step(scheduler)[&sequence], expected);
}

TEST(SchedulerTest, AHitEndsAfterAnImageOrBeforeItAndNeedsTheSameImage) {
  std::vector<std::pair<int, int>> copies;
  Scheduler scheduler(100, {}, [&](int from, int to) { copies.emplace_back(from, to); });
  const auto cached = [&](unsigned char first_image, unsigned char second_image, int question) {
    Sequence sequence = sequence_of(400, 1);
    sequence.images = {{70, 200, {first_image}}, {204, 330, {second_image}}};
    sequence.tokens[330] = question;
    scheduler.add(sequence);
    step(scheduler);
    scheduler.remove(sequence);
    return *sequence.cached;
  };
  EXPECT_EQ(cached(1, 2, 1), 0);
  EXPECT_EQ(cached(1, 2, 1), 384);
  EXPECT_TRUE(copies.empty());
  EXPECT_EQ(cached(1, 2, 2), 330);
  EXPECT_EQ(copies.at(0).first, 5);
  EXPECT_EQ(cached(1, 3, 1), 200);
  EXPECT_EQ(cached(3, 2, 1), 64);
}

TEST(SchedulerTest, TheYoungestGivesWayWhenPagesRunOut) {
  Scheduler scheduler(3, {});
  Sequence older = sequence_of(128, 1);
  Sequence younger = sequence_of(10, 2);
  scheduler.add(older);
  scheduler.add(younger);
  step(scheduler);
  EXPECT_EQ(step(scheduler).count(&younger), 0);
  EXPECT_EQ(scheduler.preemptions(), 1);
  scheduler.remove(older);
  EXPECT_EQ(step(scheduler)[&younger], 11);
}

TEST(SchedulerTest, EverySequenceFinishesAndReadsOnlyItsOwnTokens) {
  constexpr int kPages = 8;
  const auto below = [](int end) { return *rc::gen::resize(100, rc::gen::inRange(0, end)); };
  EXPECT_TRUE(rc::check([&] {
    Scheduler scheduler(kPages, {1 + below(6), 1 + below(300), 1 + below(100)});
    std::list<Sequence> sequences;
    std::map<const Sequence*, int> final_sizes;
    std::vector<int> cache(kPages * graph::kPageSize);
    for (int left = below(10); left > 0 || !final_sizes.empty();) {
      if (left > 0 && (final_sizes.empty() || below(20) == 0)) {
        --left;
        scheduler.add(sequences.emplace_back(sequence_of(1 + below(300), below(3))));
        final_sizes[&sequences.back()] = sequences.back().remaining() + 1 + below(200);
      }
      const std::span<const Chunk> chunks = scheduler.plan();
      RC_ASSERT(!chunks.empty());
      for (const auto [sequence, rows] : chunks) {
        for (int at = 0; at < sequence->computed + rows; ++at) {
          int& slot = cache.at(sequence->pages.at(at / graph::kPageSize) * graph::kPageSize + at % graph::kPageSize);
          if (at >= sequence->computed) slot = sequence->tokens.at(at);
          if (slot != sequence->tokens[at]) RC_FAIL("a page was overwritten");
        }
        scheduler.commit({sequence, rows});
        if (sequence->remaining() == 0) sequence->tokens.push_back(final_sizes[sequence]);
      }
      for (const auto [sequence, rows] : chunks) {
        if (std::ssize(sequence->tokens) == final_sizes[sequence] && final_sizes.erase(sequence) > 0)
          scheduler.remove(*sequence);
      }
    }
  }));
}

}  // namespace
}  // namespace hearth::text
