#include "media/audio_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <limits>
#include <numeric>
#include <random>
#include <sstream>
#include <thread>

#include "recordings.h"
#include "support/files.h"

namespace hearth::media {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using testing::contents;
using testing::decode;
using ::testing::Each;
using testing::encoded_tone;
using testing::Encoding;
using testing::float_wav;
using ::testing::FloatNear;
using ::testing::HasSubstr;

double seconds(const std::vector<float>& samples) { return static_cast<double>(samples.size()) / kSampleRate; }

/// The height of a sine wave with the power of the second that starts at `second`.
double amplitude(const std::vector<float>& samples, int second) {
  const auto part = std::span(samples).subspan(second * kSampleRate, kSampleRate);
  return std::sqrt(2 * std::inner_product(part.begin(), part.end(), part.begin(), 0.0) / kSampleRate);
}

auto fails_with(const auto& message) { return ::testing::ThrowsMessage<Error>(message); }

class Decoding : public ::testing::Test {
 protected:
  std::vector<float> from_file(const std::string& name, std::string_view bytes) {
    return decode(folder_.write(name, bytes));
  }

  std::vector<float> from_pipe(std::string_view bytes) {
    std::signal(SIGPIPE, SIG_IGN);
    const testing::TemporaryFolder folder;
    const std::filesystem::path pipe = folder.path() / "pipe";
    if (::mkfifo(pipe.c_str(), 0600) != 0) fail_errno(pipe, "create");
    const std::jthread writer([&] { std::ofstream(pipe, std::ios::binary) << bytes; });
    return decode(pipe);
  }

  testing::TemporaryFolder folder_;
};

class EachFormat : public Decoding, public ::testing::WithParamInterface<Encoding> {
 protected:
  std::string name_ = GetParam().name;
  std::string bytes_ = encoded_tone(GetParam());
};

INSTANTIATE_TEST_SUITE_P(, EachFormat,
                         ::testing::Values(Encoding{"tone.wav", "pcm_s16le", 44100, 2},
                                           Encoding{"rf64.wav", "pcm_s16le", 8000, 1, "rf64=always"},
                                           Encoding{"tone.aiff", "pcm_s16be"}, Encoding{"tone.flac", "flac", 48000, 6},
                                           Encoding{"tone.mp3", "libmp3lame", 44100, 2},
                                           Encoding{"tone.mka", "aac", 48000},
                                           Encoding{"index_first.m4a", "aac", 44100, 2, "movflags=faststart"}),
                         [](const auto& test) {
                           std::string name = test.param.name;
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

TEST_P(EachFormat, KeepsItsLengthAndLevelFromAFileOrAPipe) {
  const std::vector<float> samples = from_file(name_, bytes_);
  ASSERT_NEAR(seconds(samples), 10, 0.05);
  EXPECT_NEAR(amplitude(samples, 4), 0.5, 0.03);
  EXPECT_NEAR(open_audio_file(folder_.path() / name_)->expected_seconds().value(), 10, 0.1);
  EXPECT_NEAR(seconds(from_pipe(bytes_)), 10, 0.05);
}

TEST_P(EachFormat, FailsWhereItIsTruncated) {
  bytes_.resize(bytes_.size() * 0.55);
  const auto truncated = ContainsRegex("truncated: the audio ends at [45]\\.");
  EXPECT_THAT([&] { from_file(name_, bytes_); }, fails_with(AllOf(HasSubstr(name_), truncated)));
  EXPECT_THAT([&] { from_pipe(bytes_); }, fails_with(truncated));
}

TEST_P(EachFormat, SurvivesADamagedSpot) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same damage on every run.
  std::generate_n(bytes_.begin() + bytes_.size() / 2, 600, [&] { return static_cast<char>(random()); });
  // Matroska resumes at its next cluster.
  EXPECT_NEAR(seconds(from_file(name_, bytes_)), 10, name_.ends_with(".mka") ? 5 : 0.3);
}

TEST_P(EachFormat, IgnoresATrailingTag) {
  EXPECT_NEAR(seconds(from_file(name_, bytes_ + "TAG" + std::string(125, 'x'))), 10, 0.05);
}

TEST_F(Decoding, ReadsAnMp4WithATrailingIndexFromAPipe) {
  const std::string bytes = encoded_tone({"tone.m4a", "aac", 44100, 2});
  ASSERT_GT(bytes.find("moov"), 70000);
  EXPECT_EQ(from_pipe(bytes), from_file("tone.m4a", bytes));
  EXPECT_THAT([&] { from_file("cut.m4a", bytes.substr(0, 50000)); }, fails_with(ContainsRegex("cut.m4a: .*truncated")));
}

TEST_F(Decoding, AnMp3WithAHoleIsNotTruncated) {
  std::string bytes = encoded_tone({"tone.mp3", "libmp3lame", 44100, 2});
  std::fill_n(bytes.begin() + bytes.size() / 2, bytes.size() / 10, '\0');
  EXPECT_GT(seconds(from_file("hole.mp3", bytes)), 8.5);
}

TEST_F(Decoding, FailsWhenMostPacketsAreDamaged) {
  std::string bytes = encoded_tone({"tone.m4a", "aac", 44100, 2, "movflags=faststart"});
  std::fill(bytes.begin() + bytes.size() / 4, bytes.end(), '\x55');
  EXPECT_THAT([&] { from_file("bad.m4a", bytes); }, fails_with(HasSubstr("bad.m4a: damaged")));
}

TEST_F(Decoding, ALengthThatIsUnknownOrEstimatedIsNoPromise) {
  std::string wav = float_wav(std::vector(32000, 0.25F));
  for (const auto* length : {"\xFF\xFF\xFF\xFF", "\x00\xF0\xFF\x7F", "\x00\x00\x00\x80", "\x00\x00\x00\x00"}) {
    wav.replace(40, 4, length, 4);
    EXPECT_EQ(from_pipe(wav).size(), 32000);
    EXPECT_EQ(from_file("streamed.wav", wav).size(), 32000);
  }
  for (const Encoding& encoding :
       {Encoding{"a.mp3", "libmp3lame", 44100, 1, "write_xing=0"}, Encoding{"a.mka", "aac", 48000, 1, "live=1"}}) {
    const std::string bytes = encoded_tone(encoding);
    EXPECT_NEAR(seconds(from_file(encoding.name, bytes.substr(0, bytes.size() / 2))), 5, 0.5) << encoding.name;
  }
}

TEST_F(Decoding, FollowsAChangeOfRateAndLayout) {
  const std::vector<float> samples =
      from_file("joined.aac", encoded_tone({"a.aac", "aac", 48000, 2}) + encoded_tone({"b.aac", "aac", 22050, 1}));
  ASSERT_NEAR(seconds(samples), 20, 0.2);
  EXPECT_NEAR(amplitude(samples, 4), 0.5, 0.03);
  EXPECT_NEAR(amplitude(samples, 14), 0.5, 0.03);
}

TEST_F(Decoding, MixesAnyNumberOfChannelsWithoutGain) {
  for (const int channels : {1, 2, 3, 6, 9, 16, 24, 33}) {
    const std::vector<float> samples = from_file("many.wav", float_wav(std::vector(100 * channels, 0.5F), channels));
    EXPECT_EQ(samples.size(), 100) << channels;
    EXPECT_THAT(samples, Each(FloatNear(0.5F, 1e-5))) << channels;
  }
  EXPECT_EQ(from_file("left.wav", float_wav({1, 0, 0, -0.5F}, 2)), (std::vector{0.5F, -0.25F}));
}

TEST_F(Decoding, ContainsSamplesThatAreNotFinite) {
  std::vector samples(48000, 0.25F);
  samples[100] = std::numeric_limits<float>::quiet_NaN();
  samples[200] = std::numeric_limits<float>::infinity();
  samples[300] = 1e30F;
  const std::vector<float> decoded = from_file("wild.wav", float_wav(samples, 1, 48000));
  EXPECT_THAT(decoded, Each(FloatNear(0, 1)));
  EXPECT_NEAR(decoded.at(200), 0.25, 1e-4);
}

TEST_F(Decoding, ANameIsOnlyEverAFileName) {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder_.path());
  for (const char* name : {"12:30 call.wav", "take%d.jpg", "pipe:0", "concat:a|b", "file:/x.wav", "list.m3u8"}) {
    folder_.write(name, float_wav({0.5F, 0.25F}));
    EXPECT_EQ(decode(name), (std::vector{0.5F, 0.25F})) << name;
  }
  std::filesystem::current_path(before);
}

TEST_F(Decoding, APlaylistOpensNothing) {
  const std::string other = folder_.write("other.mp3", encoded_tone({"other.mp3", "libmp3lame"}));
  const auto refused = fails_with(HasSubstr("is a playlist"));
  EXPECT_THAT([&] { from_file("list.wav", "ffconcat version 1.0\nfile other.mp3\n"); }, refused);
  EXPECT_THAT(
      [&] {
        from_file("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:10\n#EXTINF:10,\n" + other + "\n#EXT-X-ENDLIST\n");
      },
      refused);
}

TEST_F(Decoding, NamesTheFileAndTheCauseAndPrintsNothing) {
  std::string prose;
  while (prose.size() < 5000) prose += "These are notes, not a recording.\n";
  const std::pair<std::filesystem::path, std::string> cases[] = {
      {folder_.path() / "missing.wav", "cannot open: No such file"},
      {folder_.path(), "is a folder"},
      {folder_.write("empty.wav", ""), "is empty"},
      {folder_.write("notes.txt", prose), "not an audio or video file"},
      {folder_.write("notes.wav", prose), "not an audio or video file"},
      {folder_.write("notes.mp3", prose), "not an audio or video file"},
      {folder_.write("notes.flac", prose), "not an audio or video file"},
      {folder_.write("picture.y4m", "YUV4MPEG2 W2 H2 F1:1 Cmono\nFRAME\nabcd"), "has no audio stream"},
      {folder_.write("header.wav", float_wav({})), "holds no readable audio"},
      {folder_.write("cut.wav", float_wav({0.5F}).substr(0, 34)), "holds no readable audio"},
  };
  ::testing::internal::CaptureStderr();
  for (const auto& [path, cause] : cases) {
    EXPECT_THAT([&] { decode(path); }, fails_with(HasSubstr(path.string() + ": " + cause)));
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(Decoding, ReadsRealFilesOfEveryKind) {
  const std::filesystem::path folder = testing::shared_speech() / "formats";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no recordings at " << folder;
  std::istringstream manifest(contents(folder / "manifest.tsv"));
  std::string row;
  std::getline(manifest, row);
  int files = 0;
  for (; std::getline(manifest, row); ++files) {
    const std::string name = row.substr(0, row.find('\t'));
    const double length = std::stod(row.substr(row.find('\t', name.size() + 1)));
    EXPECT_NEAR(seconds(decode(folder / name)), length, 0.03) << name;
    EXPECT_NEAR(seconds(from_pipe(contents(folder / name))), length, 0.03) << name;
  }
  EXPECT_GT(files, 10);
}

}  // namespace
}  // namespace hearth::media
