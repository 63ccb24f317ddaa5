#include "formats/alignment_heads.h"
#include "formats/sample_checkpoints.h"

namespace hearth::testing {
namespace {

using formats::open_whisper_checkpoint;
using formats::WhisperConfig;
using ::testing::ElementsAre;
using ::testing::Pair;

struct GgmlSample {
  explicit GgmlSample(const WhisperConfig& config = sample_config()) {
    const auto& [encoder, decoder] = std::tie(config.encoder, config.decoder);
    add({config.vocabulary_size, encoder.positions, config.width, encoder.heads, encoder.layers, decoder.positions,
         config.width, decoder.heads, decoder.layers, config.mel_bands, 2002, config.mel_bands, 201});
    content.append(sizeof(float) * config.mel_bands * 201, '\0');
    add({50257});
    for (int id = 0; id < 50257; ++id) content += bytes_of<int>(std::to_string(id).size()) + std::to_string(id);
    for (auto spec : formats::whisper_tensor_specs(config)) {
      const bool quantised = spec.shape.size() == 2;
      if (spec.name.starts_with("encoder.conv") && spec.shape.size() == 1) spec.shape.push_back(1);
      tensor_starts.push_back(content.size());
      add({static_cast<int>(spec.shape.size()), static_cast<int>(spec.ggml_name.size()), quantised ? 2 : 0});
      add({spec.shape.rbegin(), spec.shape.rend()});
      content += spec.ggml_name;
      content.append(storage_size(quantised ? ElementType::q4_0 : ElementType::f32, value_count(spec.shape)), '\0');
    }
  }

  void add(const std::vector<int>& numbers) {
    for (const int number : numbers) {
      number_starts.push_back(content.size());
      content += bytes_of(number);
    }
  }

  std::string with_number(std::size_t offset, int number) const {
    return std::string(content).replace(offset, 4, bytes_of(number));
  }

  std::string content = "lmgg";
  std::vector<std::size_t> number_starts;
  std::vector<std::size_t> tensor_starts;
};

class WhisperGgml : public ::testing::Test {
 protected:
  std::filesystem::path write(std::string_view content) const { return folder.write("model.bin", content); }
  void expect_cause(std::string_view content, const std::string& cause) const {
    const std::filesystem::path path = write(content);
    expect_refused(path, path, cause);
  }

  TemporaryFolder folder;
  GgmlSample sample;
};

TEST_F(WhisperGgml, GivesSizesTokensAndTensorsUnderTransformersNames) {
  const auto checkpoint = open_whisper_checkpoint(write(sample.content));
  EXPECT_EQ(checkpoint.config.encoder.layers, 1);
  EXPECT_EQ(checkpoint.config.decoder.layers, 4);
  EXPECT_THAT(heads_of(checkpoint.config.alignment_heads), ElementsAre(Pair(2, 0), Pair(3, 0)));
  EXPECT_EQ(checkpoint.tokenizer.bytes(50256), "50256");
  EXPECT_EQ(checkpoint.tensor("encoder.conv1.weight", {64, 80, 3}).type, ElementType::f32);
  EXPECT_EQ(checkpoint.tensor("encoder.conv1.bias", {64}).bytes.size(), 256);
  EXPECT_EQ(checkpoint.tensor("decoder.layers.3.fc1.weight", {256, 64}).type, ElementType::q4_0);
  EXPECT_THAT(checkpoint.weight_files, ElementsAre(checkpoint.path));
}

TEST_F(WhisperGgml, LeavesOutTheEndOfTextThatEnglishFilesList) {
  WhisperConfig config = sample_config();
  config.vocabulary_size = 51864;
  const auto checkpoint = open_whisper_checkpoint(write(GgmlSample(config).content));
  EXPECT_EQ(checkpoint.tokenizer.bytes(50255), "50255");
  EXPECT_EQ(checkpoint.tokenizer.bytes(50256), "");
}

TEST_F(WhisperGgml, NamesWhatIsWrong) {
  const std::size_t first = sample.tensor_starts.front();
  const std::size_t last = sample.tensor_starts.back();
  expect_cause(sample.with_number(4, 32000), "the vocabulary has 32000 tokens");
  expect_cause(sample.with_number(12, INT32_MAX), "width is 2147483647");
  expect_cause(sample.with_number(28, 128), "the decoder's width is 128");
  expect_cause(sample.with_number(36, 3), "decoder.blocks.3.attn.key.weight is no part of");
  expect_cause(sample.with_number(44, 1002), "format version 1");
  expect_cause(sample.with_number(52, -1), "the mel filters are 80 by -1");
  expect_cause(sample.with_number(first + 8, 12), "K-quant type q4_K");
  expect_cause(sample.with_number(first + 8, 8), "not whole blocks");
  expect_cause(sample.with_number(first + 12, -3), "no valid tensor starts at byte");
  expect_cause(sample.content.substr(0, last), "tensor decoder.ln.bias is missing");
  expect_cause(sample.content.substr(0, sample.content.size() - 1), "ends within tensor decoder.ln.bias");
  expect_cause(sample.content + sample.content.substr(last), "decoder.ln.bias appears twice");
}

TEST_F(WhisperGgml, SaysWhatAFileOfAnotherKindIs) {
  using namespace std::string_view_literals;
  expect_cause("", "empty");
  expect_cause("GGUF\3\0\0\0"sv, "a GGUF file");
  expect_cause("PK\3\4archive/data.pkl", "PyTorch");
  expect_cause("\x80\x02\x8a\x0al", "PyTorch");
  expect_cause("\6\0\0\0\x0c\0WhisperSpec\0"sv, "CTranslate2");
  expect_cause("version https://git-lfs.github.com/spec/v1\n", "git-lfs pointer");
  expect_cause("\n<!DOCTYPE html><title>404</title>", "HTML page");
  expect_cause("lmgg\x0a\0\0\0silero-16k"sv, "Silero");
  expect_cause("RIFF....WAVEfmt ", "not a model");
  expect_refused(folder.path() / "absent.bin", folder.path() / "absent.bin", "No such file");
}

TEST_F(WhisperGgml, AnyTruncationIsRefused) {
  EXPECT_TRUE(rc::check([&] {
    const std::size_t near_a_field = *rc::gen::elementOf(sample.number_starts) + any_below(4);
    const std::size_t size = any_below(2) == 0 ? near_a_field : any_below(sample.content.size());
    RC_ASSERT_FALSE(opens_soundly(write(sample.content.substr(0, size))));
  }));
}

TEST_F(WhisperGgml, AnyDamageIsRefusedOrHarmless) {
  EXPECT_TRUE(rc::check([&] {
    const std::size_t field = sample.number_starts[any_below(any_below(2) == 0 ? 16 : sample.number_starts.size())];
    const int value = *rc::gen::oneOf(rc::gen::arbitrary<int>(), rc::gen::element(0, -1, INT32_MIN, INT32_MAX));
    std::string content = sample.with_number(field, value);
    content[any_below(content.size())] = *rc::gen::arbitrary<char>();
    opens_soundly(write(content));
  }));
}

TEST(AlignmentHeads, ComeFromTheShapeOfAnOfficialModel) {
  const auto heads = [](int vocabulary, int width, int encoder_layers, int decoder_layers) {
    return heads_of(formats::alignment_heads_by_shape({.width = width,
                                                       .vocabulary_size = vocabulary,
                                                       .encoder = {.layers = encoder_layers},
                                                       .decoder = {.layers = decoder_layers, .heads = width / 64}}));
  };
  EXPECT_THAT(heads(51864, 512, 6, 6), ElementsAre(Pair(3, 3), Pair(4, 7), Pair(5, 1), Pair(5, 5), Pair(5, 7)));
  EXPECT_EQ(heads(51865, 512, 6, 6).size(), 8);
  EXPECT_EQ(heads(51865, 1280, 32, 32).size(), 23);
  EXPECT_EQ(heads(51866, 1280, 32, 32).size(), 10);
  EXPECT_EQ(heads(51866, 1280, 32, 4).size(), 6);
  EXPECT_THAT(heads(51866, 1280, 32, 2), ::testing::AllOf(::testing::SizeIs(20), ::testing::Each(::testing::Key(1))));
}

}  // namespace
}  // namespace hearth::testing
