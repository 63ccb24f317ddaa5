#include "formats/parakeet_checkpoint.h"

#include <nlohmann/json.hpp>

#include "formats/sample_checkpoints.h"

namespace hearth::testing {
namespace {

class ParakeetFolder : public ::testing::Test {
 protected:
  ParakeetFolder() {
    write_weights("norm.num_batches_tracked");
    for (const auto& [name, content] : files) folder.write(name, content);
  }

  formats::ParakeetCheckpoint open() const { return formats::open_parakeet_checkpoint(folder.path()); }

  void write_weights(const std::string& integer_name) const {
    const nlohmann::json tensors = {
        {integer_name, {{"dtype", "I64"}, {"shape", nlohmann::json::array()}, {"data_offsets", {0, 8}}}},
        {"norm.weight", {{"dtype", "F32"}, {"shape", {2}}, {"data_offsets", {8, 16}}}}};
    const std::string header = tensors.dump();
    folder.write("model.safetensors", bytes_of<std::uint64_t>(header.size()) + header + std::string(16, '\0'));
  }

  void change(const std::string& name, const std::string& patch) const {
    nlohmann::json content = nlohmann::json::parse(files.at(name));
    content.merge_patch(nlohmann::json::parse(patch));
    folder.write(name, content.dump());
  }

  void expect_cause(const std::string& name, const std::string& cause) const {
    EXPECT_THAT([&] { open(); },
                ::testing::ThrowsMessage<Error>(::testing::AllOf(
                    ::testing::StartsWith((folder.path() / name).string() + ": "), ::testing::HasSubstr(cause))));
  }

  void expect_change_refused(const std::string& name, const std::string& patch, const std::string& cause) const {
    change(name, patch);
    expect_cause(name, cause);
    folder.write(name, files.at(name));
  }

  TemporaryFolder folder;
  std::map<std::string, std::string> files = {
      {"config.json", R"({"model_type": "parakeet_tdt", "vocab_size": 6, "blank_token_id": 5, "pad_token_id": 0})"},
      {"preprocessor_config.json", R"({"feature_size": 80, "preemphasis": 0.97})"},
      {"processor_config.json", R"({"feature_extractor": {"n_fft": 512}})"},
      {"tokenizer.json", R"({
         "added_tokens": [{"id": 0, "content": "<unk>", "special": true}, {"id": 1, "content": "<|en|>"},
                          {"id": 2, "content": "7", "special": false}, {"id": 6, "content": "<pad>", "special": true}],
         "model": {"vocab": {"<unk>": 0, "<|en|>": 1, "7": 2, "▁да": 3, "▁": 4}}})"}};
};

TEST_F(ParakeetFolder, OpensAFolderOrItsWeights) {
  for (const auto& path : {folder.path(), folder.path() / "model.safetensors"}) {
    const formats::ParakeetCheckpoint checkpoint = formats::open_parakeet_checkpoint(path);
    EXPECT_THAT(checkpoint.pieces, ::testing::ElementsAre("", "", "7", " да", " ", ""));
    EXPECT_THAT(checkpoint.weight_files, ::testing::ElementsAre(folder.path() / "model.safetensors"));
    EXPECT_EQ(checkpoint.tensor("norm.weight", {2}).bytes.size(), 8U);
    EXPECT_THROW(checkpoint.tensor("norm.weight", {3}), Error);
  }
}

TEST_F(ParakeetFolder, AbsentKeysTakeTransformersDefaults) {
  const formats::ParakeetConfig config = open().config;
  EXPECT_EQ(std::tuple(config.mel_bands, config.width, config.layers, config.heads, config.feed_forward_width,
                       config.kernel_size, config.subsampling_channels),
            std::tuple(80, 1024, 24, 8, 4096, 9, 256));
  EXPECT_TRUE(config.attention_bias && config.convolution_bias && config.scale_input);
  const auto& [width, layers, max_symbols, durations] = config.transducer.value();
  EXPECT_EQ(std::tuple(width, layers, max_symbols, durations), std::tuple(640, 2, 10, std::vector{0, 1, 2, 3, 4}));
}

TEST_F(ParakeetFolder, ReadsEverySize) {
  change("config.json", R"({"decoder_hidden_size": 32, "num_decoder_layers": 1, "max_symbols_per_step": 3,
    "durations": [0, 2], "encoder_config": {"hidden_size": 96, "num_hidden_layers": 5, "num_attention_heads": 3,
    "intermediate_size": 192, "conv_kernel_size": 7, "subsampling_conv_channels": 16, "attention_bias": false,
    "scale_input": false}})");
  const formats::ParakeetConfig config = open().config;
  EXPECT_EQ(std::tuple(config.width, config.layers, config.heads, config.feed_forward_width, config.kernel_size,
                       config.subsampling_channels, config.vocabulary_size, config.blank),
            std::tuple(96, 5, 3, 192, 7, 16, 6, 5));
  EXPECT_TRUE(!config.attention_bias && config.convolution_bias && !config.scale_input);
  const auto& [width, layers, max_symbols, durations] = config.transducer.value();
  EXPECT_EQ(std::tuple(width, layers, max_symbols, durations), std::tuple(32, 1, 3, std::vector{0, 2}));
}

TEST_F(ParakeetFolder, CtcHasThePaddingTokenAsItsBlank) {
  change("config.json", R"({"model_type": "parakeet_ctc", "vocab_size": 5, "pad_token_id": 4})");
  const formats::ParakeetCheckpoint checkpoint = open();
  EXPECT_FALSE(checkpoint.config.transducer);
  EXPECT_EQ(checkpoint.config.blank, 4);
  EXPECT_THAT(checkpoint.pieces, ::testing::ElementsAre("", "", "7", " да", ""));
}

TEST_F(ParakeetFolder, ReadsAUnigramVocabulary) {
  change("tokenizer.json", R"({"model": {"vocab": [["<unk>", 0], ["<|en|>", 0], ["7", 0], ["▁a", -1], ["b", -2]]}})");
  EXPECT_THAT(open().pieces, ::testing::ElementsAre("", "", "7", " a", "b", ""));
}

TEST_F(ParakeetFolder, RefusesAnEncoderThatItWouldGetWrong) {
  for (const std::string setting :
       {R"("subsampling_factor": 4)", R"("subsampling_conv_kernel_size": 5)", R"("subsampling_conv_stride": 1)",
        R"("hidden_act": "gelu")", R"("num_key_value_heads": 2)", R"("head_dim": 64)", R"("hidden_size": 1020)",
        R"("num_hidden_layers": 0)", R"("intermediate_size": 4294971392)", R"("conv_kernel_size": 8)",
        R"("num_mel_bins": 81)", R"("num_attention_heads": "8")", R"("scale_input": 1)"}) {
    expect_change_refused("config.json", R"({"encoder_config": {)" + setting + "}}",
                          setting.substr(1, setting.find("\":") - 1) + " is " + setting.substr(setting.find(' ') + 1));
  }
}

TEST_F(ParakeetFolder, RefusesAHeadThatItWouldGetWrong) {
  expect_change_refused("config.json", R"({"model_type": "parakeet_rnnt"})", "model_type is \"parakeet_rnnt\"");
  expect_change_refused("config.json", R"({"hidden_act": "tanh"})", "expected \"relu\"");
  expect_change_refused("config.json", R"({"blank_token_id": null})", "blank_token_id is absent");
  expect_change_refused("config.json", R"({"encoder_config": []})", "encoder_config is an array");
  for (const std::string durations : {"[]", "[0, -1]", "[0.5]", "4"}) {
    expect_change_refused("config.json", R"({"durations": )" + durations + "}", "durations is");
  }
}

TEST_F(ParakeetFolder, RefusesOtherFeatures) {
  expect_change_refused("preprocessor_config.json", R"({"feature_size": 128})", "feature_size is 128; expected 80");
  expect_change_refused("processor_config.json", R"({"feature_extractor": {"hop_length": 80}})", "hop_length is 80");
  folder.write("preprocessor_config.json", R"({"preemphasis": null})");
  expect_cause("preprocessor_config.json", "preemphasis is null; expected 0.97");
}

TEST_F(ParakeetFolder, RefusesAnotherVocabulary) {
  expect_change_refused("tokenizer.json", R"({"model": {"vocab": {"▁": null}}})", "no token has id 4");
  expect_change_refused("tokenizer.json", R"({"model": {"vocab": {"x": 4}}})", "two tokens have id 4");
  expect_change_refused("tokenizer.json", R"({"model": {"vocab": {"x": 6}}})", "it has id 6");
  expect_change_refused("tokenizer.json", R"({"model": {"vocab": {"x": "y"}}})", "invalid JSON");
  expect_change_refused("tokenizer.json", R"({"model": {"vocab": {"▁": null, "<0x41>": 4}}})", "byte fallback");
  expect_change_refused("tokenizer.json", R"({"decoder": {"type": "ByteLevel"}})", "byte-level");
}

TEST_F(ParakeetFolder, NamesADamagedFile) {
  for (const auto& [name, content] : files) {
    folder.write(name, content.substr(0, content.size() / 2));
    expect_cause(name, "invalid JSON");
    folder.write(name, content);
  }
  write_weights("norm.bias");
  expect_cause("model.safetensors", "has type I64");
}

}  // namespace
}  // namespace hearth::testing
