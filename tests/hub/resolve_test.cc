#include "hub/resolve.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "hub/model_name.h"
#include "support/files.h"

namespace hearth::hub {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(ModelName, ShortNamesInAnyCaseAndInLemonadesForm) {
  EXPECT_EQ(require_model_id("base.en").text(), "openai/whisper-base.en");
  EXPECT_EQ(require_model_id("large-v1").text(), "openai/whisper-large");
  EXPECT_EQ(require_model_id("large").text(), "openai/whisper-large-v3");
  EXPECT_EQ(require_model_id("Whisper-Large-v3-Turbo"), require_model_id("TURBO"));
  EXPECT_EQ(require_model_id("distil-large-v3").text(), "distil-whisper/distil-large-v3");
  EXPECT_EQ(display_name(require_model_id("turbo")), "large-v3-turbo");
}

TEST(ModelName, ShortNamesCarryTheirTypeAndOtherNamesAreNotGuessedAt) {
  EXPECT_EQ(listed_type(require_model_id("distil-large-v3"))->kind, formats::ModelKind::speech);
  EXPECT_EQ(listed_type(require_model_id("google/gemma-3-1b-it"))->decoder, "gemma3");
  EXPECT_EQ(listed_type(require_model_id("someone/whisper-of-llamas")), nullptr);
}

TEST(ModelName, IdsKeepTheirCase) {
  EXPECT_EQ(require_model_id("Org/Repo.v2:sub/File.bin"), (ModelId{"Org/Repo.v2", "sub/File.bin"}));
}

TEST(ModelName, MalformedIdsAreRefused) {
  for (const char* name : {"", "org", "org/", "/repo", "a/b/c", "../b", "a/..", "a--b/c", "a b/c", "a/b:", "a/b:/file",
                           "a/b:../file", "a/b:c/../../file", "a/b:c/"}) {
    EXPECT_FALSE(parse_model_id(name)) << name;
  }
}

/// Works offline in an empty folder, with "tiny" in the cache.
class Resolve : public ::testing::Test {
 protected:
  void SetUp() override {
    fs::current_path(folder_.path());
    ::setenv("HF_HUB_CACHE", "cache", 1);
    ::setenv("HF_HUB_OFFLINE", "1", 1);
    for (const char* name : {"config.json", "vocab.json", "model.safetensors"}) folder_.write(cached_ / name, "{}");
  }
  void TearDown() override { fs::current_path(start_); }

  const fs::path start_ = fs::current_path();
  const fs::path cached_ = "cache/models--openai--whisper-tiny/snapshots/main";
  testing::TemporaryFolder folder_;
};

TEST_F(Resolve, ShortNameYieldsOnlyToAFolderThatHoldsAModel) {
  folder_.write("tiny/clip.wav", "");
  EXPECT_EQ(resolve_model("tiny", {}), cached_);
  folder_.write("tiny/config.json", "{}");
  EXPECT_EQ(resolve_model("tiny", {}), "tiny");
}

TEST_F(Resolve, ExistingPathWinsOverAnId) {
  EXPECT_EQ(resolve_model("openai/whisper-tiny", {}), cached_);
  folder_.write("openai/whisper-tiny/config.json", "{}");
  EXPECT_EQ(resolve_model("openai/whisper-tiny", {}), "openai/whisper-tiny");
}

TEST_F(Resolve, MissingPathIsNotSoughtOnTheHub) {
  for (const std::string name : {"./tiny", "/no/such", "a/b/c", "tiny/", "ggml-base.bin", "models/ggml-base.bin"}) {
    EXPECT_THAT([&] { resolve_model(name, {}); },
                ThrowsMessage<Error>(HasSubstr(name + ": cannot open the model: No such file")));
  }
}

TEST_F(Resolve, UnknownWordIsWrongUsageAndListsTheNames) {
  EXPECT_THAT([] { resolve_model("tinny", {}); }, ThrowsMessage<OptionError>(HasSubstr("large-v3-turbo")));
}

}  // namespace
}  // namespace hearth::hub
