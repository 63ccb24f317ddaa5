#include "speech/chunker.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "speech/frames.h"

namespace hearth::speech {
namespace {

constexpr int kClosingPause = 300;
/// Steps of 3.2 frames, each run with one probability.
using Runs = std::vector<std::pair<int, float>>;

std::vector<Chunk> chunks_of(const Runs& runs) {
  Chunker chunker(kClosingPause);
  std::vector<Chunk> chunks;
  std::int64_t promised = 0;
  const auto keep = [&](const std::optional<Chunk>& chunk) {
    if (chunk) EXPECT_GE(chunks.emplace_back(*chunk).audio.start, promised);
    promised = std::max(promised, chunker.first_needed_frame());
  };
  for (const auto& [steps, probability] : runs) {
    for (int step = 0; step < steps; ++step) keep(chunker.push(probability));
  }
  keep(chunker.open_chunk());
  return chunks;
}

TEST(Chunker, KeepsAShortPauseAndALittleSilenceAround) {
  const auto chunks = chunks_of({{100, 0}, {25, 1}, {50, 0}, {25, 1}, {200, 0}, {25, 1}});
  ASSERT_EQ(chunks.size(), 2);
  EXPECT_EQ(chunks[0], (Chunk{{280, 662}, {{320, 400}, {560, 640}}, 50, {323, 640}}));
  EXPECT_EQ(chunks[1], (Chunk{{1240, 1360}, {{1280, 1360}}, 25, {1283, 1360}}));
}

TEST(Chunker, IgnoresABlipAndMereDoubt) { EXPECT_TRUE(chunks_of({{9, 0}, {1, 1}, {9, 0}, {500, 0.4F}}).empty()); }

TEST(Chunker, CutsLongSpeechAtABreath) {
  const auto chunks = chunks_of({{750, 1}, {8, 0}, {300, 1}});
  ASSERT_EQ(chunks.size(), 2);
  EXPECT_EQ(chunks[0].speech.back().end, 2400);
}

TEST(Chunker, ChunksFitAWindowNeverOverlapAndMissNoSpeech) {
  EXPECT_TRUE(rc::check([] {
    const auto steps = rc::gen::element(1, 2, 3, 10, 40, 100, 850, 2000);
    const auto runs = *rc::gen::container<Runs>(rc::gen::pair(steps, rc::gen::element(0.F, 0.3F, 0.9F)));
    const auto chunks = chunks_of(runs);
    std::int64_t last_end = 0;
    for (const Chunk& chunk : chunks) {
      RC_ASSERT(chunk.audio.start >= last_end && chunk.audio.start <= chunk.speech.front().start);
      RC_ASSERT(chunk.audio.end >= chunk.speech.back().end && chunk.audio.end - chunk.audio.start <= kMaxChunkFrames);
      last_end = chunk.audio.end;
    }
    std::int64_t step = 0;
    for (const auto& [count, probability] : runs) {
      const FrameRange run{step * 16 / 5, (step + count) * 16 / 5};
      step += count;
      if (probability < 0.5F || count < 3) continue;
      std::int64_t heard = 0;
      for (const Chunk& chunk : chunks)
        heard += std::max(0L, std::min(chunk.audio.end, run.end) - std::max(chunk.audio.start, run.start));
      RC_ASSERT(heard == run.end - run.start);
    }
  }));
}

}  // namespace
}  // namespace hearth::speech
