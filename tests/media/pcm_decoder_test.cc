#include "media/pcm_decoder.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace hearth::media {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

std::vector<float> decode_by(std::size_t step, std::string_view bytes, const PcmFormat& format) {
  PcmDecoder decoder;
  std::vector<float> samples;
  for (std::size_t at = 0; at < bytes.size(); at += step) {
    std::ranges::copy(decoder.decode(bytes.substr(at, step), format), std::back_inserter(samples));
  }
  std::ranges::copy(decoder.flush(), std::back_inserter(samples));
  return samples;
}

TEST(PcmDecoder, ReadsEachWidthAsAWavFileHasIt) {
  EXPECT_THAT(decode_by(9, "\x80\xC0\x00"s, {.width = 1}), ElementsAre(0, 0.5, -1));
  EXPECT_THAT(decode_by(9, "\x00\x40\x00\x80"s, {.width = 2}), ElementsAre(0.5, -1));
  EXPECT_THAT(decode_by(9, "\x00\x00\x40\x00\x00\x80"s, {.width = 3}), ElementsAre(0.5, -1));
  EXPECT_THAT(decode_by(9, "\x00\x00\x00\x40"s, {.width = 4}), ElementsAre(0.5));
}

TEST(PcmDecoder, AveragesTheChannels) {
  EXPECT_THAT(decode_by(9, "\x00\x40\x00\x00"s, {.channels = 2}), ElementsAre(0.25));
}

RC_GTEST_PROP(PcmDecoder, GivesTheSameSamplesWhereverTheBytesAreCut, ()) {
  const PcmFormat format{.rate = *rc::gen::element(8000, 16000, 44100),
                         .width = *rc::gen::inRange(1, 5),
                         .channels = *rc::gen::inRange(1, 7)};
  const auto bytes = *rc::gen::container<std::string>(6000, rc::gen::arbitrary<char>());
  RC_ASSERT(decode_by(*rc::gen::inRange(1, 500), bytes, format) == decode_by(bytes.size(), bytes, format));
}

}  // namespace
}  // namespace hearth::media
