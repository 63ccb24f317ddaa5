#include <nlohmann/json.hpp>
#include <regex>

#include "formats/sample_checkpoints.h"

namespace hearth::testing {
namespace {

using formats::open_whisper_checkpoint;
using nlohmann::json;
using ::testing::ElementsAre;
using ::testing::Pair;

using Shapes = std::map<std::string, std::vector<std::int64_t>>;

constexpr const char* kWeights = "model.safetensors";
constexpr const char* kIndex = "model.safetensors.index.json";

Shapes sample_shapes() {
  Shapes shapes;
  for (const auto& spec : formats::whisper_tensor_specs(sample_config())) shapes["model." + spec.name] = spec.shape;
  return shapes;
}

std::string safetensors(const std::string& header, std::size_t data_size) {
  return bytes_of<std::uint64_t>(header.size()) + header + std::string(data_size, '\0');
}

std::string safetensors(const Shapes& shapes) {
  json header = {{"__metadata__", {{"format", "pt"}}}};
  std::size_t size = 0;
  for (const auto& [name, shape] : shapes) {
    const std::size_t begin = std::exchange(size, size + 2 * value_count(shape));
    header[name] = {{"dtype", "BF16"}, {"shape", shape}, {"data_offsets", {begin, size}}};
  }
  return safetensors(header.dump(), size);
}

std::string sample_settings(const std::string& changes = "{}") {
  json settings = json::parse(R"({
    "model_type": "whisper", "num_mel_bins": 80, "d_model": 64, "vocab_size": 51865,
    "encoder_layers": 1, "encoder_attention_heads": 1, "encoder_ffn_dim": 256, "max_source_positions": 1500,
    "decoder_layers": 4, "decoder_attention_heads": 1, "decoder_ffn_dim": 256, "max_target_positions": 448})");
  settings.merge_patch(json::parse(changes));
  return settings.dump(2);
}

// Token 0 is a space, a line feed and the bytes 0xAD and 0xFF.
std::string sample_vocabulary(const std::string& first_entry = R"("Ġ\u010aŃÿ": 0)") {
  std::string text = "{" + first_entry;
  for (int id = 1; id < 50257; ++id) text += std::format(R"(,"{0}":{0})", id);
  return text + R"(,"<|endoftext|>":50257})";
}

class WhisperHuggingFace : public ::testing::Test {
 protected:
  WhisperHuggingFace() {
    for (const auto& [name, content] : files) folder.write(name, content);
  }

  formats::WhisperCheckpoint open() const { return open_whisper_checkpoint(folder.path()); }
  void remove(const std::string& name) const { std::filesystem::remove(folder.path() / name); }
  void expect_cause(const std::string& name, std::string_view content, const std::string& cause) const {
    expect_refused(folder.path(), folder.write(name, content), cause);
  }

  /// Returns the index.
  json split_into_shards() const {
    remove(kWeights);
    std::map<std::string, Shapes> shards;
    json index;
    for (const auto& [name, shape] : sample_shapes()) {
      const std::string shard = name.starts_with("model.encoder") ? "a.safetensors" : "b.safetensors";
      shards[shard][name] = shape;
      index["weight_map"][name] = shard;
    }
    for (const auto& [name, shapes] : shards) folder.write(name, safetensors(shapes));
    folder.write(kIndex, index.dump());
    return index;
  }

  TemporaryFolder folder;
  std::map<std::string, std::string> files = {{kWeights, safetensors(sample_shapes())},
                                              {"config.json", sample_settings()},
                                              {"generation_config.json", R"({"alignment_heads": [[3, 0], [1, 0]]})"},
                                              {"vocab.json", sample_vocabulary()}};
};

TEST_F(WhisperHuggingFace, OpensAFolderOrItsWeights) {
  for (const auto& path : {folder.path(), folder.path() / kWeights}) {
    const auto checkpoint = open_whisper_checkpoint(path);
    EXPECT_EQ(checkpoint.config.decoder.layers, 4);
    EXPECT_THAT(heads_of(checkpoint.config.alignment_heads), ElementsAre(Pair(1, 0), Pair(3, 0)));
    EXPECT_EQ(checkpoint.tokenizer.bytes(0), " \n\xAD\xFF");
    EXPECT_EQ(checkpoint.tokenizer.bytes(50257), "");
    EXPECT_EQ(checkpoint.tensor("encoder.conv2.weight", {64, 64, 3}).type, ElementType::bf16);
    EXPECT_THAT(checkpoint.weight_files, ElementsAre(folder.path() / kWeights));
  }
}

TEST_F(WhisperHuggingFace, ReadsJsonSavedOnWindows) {
  for (const char* name : {"config.json", "generation_config.json", "vocab.json"}) {
    folder.write(name, "\xEF\xBB\xBF" + std::regex_replace(files[name], std::regex("\n"), "\r\n") + "\r\n");
  }
  const auto checkpoint = open();
  EXPECT_THAT(heads_of(checkpoint.config.alignment_heads), ElementsAre(Pair(1, 0), Pair(3, 0)));
  EXPECT_EQ(checkpoint.tokenizer.bytes(0), " \n\xAD\xFF");
}

TEST_F(WhisperHuggingFace, AlignsWithTheUpperHalfUnlessTheListFits) {
  const auto upper_half = ElementsAre(Pair(2, 0), Pair(3, 0));
  for (const char* heads : {"null", "[]", "[[1, 0], [25, 0]]", "[[1, 1]]"}) {
    folder.write("generation_config.json", std::format(R"({{"alignment_heads": {}}})", heads));
    EXPECT_THAT(heads_of(open().config.alignment_heads), upper_half) << heads;
  }
  remove("generation_config.json");
  EXPECT_THAT(heads_of(open().config.alignment_heads), upper_half);
  expect_cause("generation_config.json", R"({"alignment_heads": [[1, -1]]})", "[layer, head] pairs");
}

TEST_F(WhisperHuggingFace, KeepsAnUntiedHead) {
  folder.write("config.json", sample_settings(R"({"tie_word_embeddings": false})"));
  expect_refused(folder.path(), folder.path(), "proj_out.weight is missing");
  Shapes shapes = sample_shapes();
  shapes["proj_out.weight"] = {51865, 64};
  folder.write(kWeights, safetensors(shapes));
  EXPECT_TRUE(open().tensors.contains("proj_out.weight"));
}

TEST_F(WhisperHuggingFace, FindsATiedEmbeddingUnderTheHeadsName) {
  Shapes shapes = sample_shapes();
  shapes.erase("model.decoder.embed_tokens.weight");
  shapes["proj_out.weight"] = {51865, 64};
  folder.write(kWeights, safetensors(shapes));
  const auto checkpoint = open();
  EXPECT_TRUE(checkpoint.tensors.contains("decoder.embed_tokens.weight"));
  EXPECT_FALSE(checkpoint.tensors.contains("proj_out.weight"));
}

TEST_F(WhisperHuggingFace, NamesWhatIsWrongWithTheConfig) {
  const std::map<std::string, std::string> causes = {
      {R"({"model_type": "llama"})", R"(type is "llama")"},
      {R"({"model_type": null})", "no model_type"},
      {R"({"activation_function": "relu"})", "activation_function"},
      {R"({"d_model": "64"})", "d_model"},
      {R"({"d_model": 4294967360})", "d_model"},
      {R"({"d_model": 0})", "width is 0"},
      {R"({"encoder_attention_heads": 2})", "heads of size 64"},
      {R"({"decoder_layers": 100000})", "100000 layers"},
      {R"({"decoder_ffn_dim": 100})", "feed-forward width is 100"},
      {R"({"max_target_positions": 1024})", "1024 positions"},
      {R"({"num_mel_bins": 64})", "64 mel bands"},
  };
  for (const auto& [changes, cause] : causes) expect_cause("config.json", sample_settings(changes), cause);
  expect_cause("config.json", "{\n\"a\": 1,}", "invalid JSON: parse error at line 2");
  expect_cause("config.json", "[]", "expected a JSON object");
  expect_cause("config.json", "<html>", "HTML page");
  folder.write("config.json", sample_settings(R"({"num_mel_bins": 128})"));
  expect_refused(folder.path(), folder.path(), "has shape [64, 80, 3], but the model's sizes call for [64, 128, 3]");
}

TEST_F(WhisperHuggingFace, NamesWhatIsWrongWithTheWeights) {
  const auto with_tensor = [](std::string_view dtype, std::string_view shape, std::string_view offsets) {
    return safetensors(std::format(R"({{"w":{{"dtype":"{}","shape":{},"data_offsets":{}}}}})", dtype, shape, offsets),
                       8);
  };
  expect_cause(kWeights, with_tensor("I8", "[8]", "[0,8]"), "has type I8");
  expect_cause(kWeights, with_tensor("F32", "[-2]", "[0,8]"), "lacks a valid");
  expect_cause(kWeights, with_tensor("F32", "[4611686018427387906]", "[0,8]"), "does not match its bytes");
  expect_cause(kWeights, with_tensor("F32", "[2]", "[8,0]"), "does not match its bytes");
  expect_cause(kWeights, with_tensor("F32", "[2]", "[4,12]"), "truncated");
  expect_cause(kWeights, with_tensor("F32", "[1]", "[4,8]"), "overlap or leave gaps");
  expect_cause(kWeights, with_tensor("F32", "[1]", "[0,4]"), "bytes follow the last tensor");
  expect_cause(kWeights, files[kWeights].substr(0, 100), "ends within its header");
  expect_cause(kWeights, "version https://git-lfs.github.com/spec/v1\n", "git-lfs pointer");
  remove(kWeights);
  expect_refused(folder.path(), folder.path(), "neither model.safetensors nor");
  expect_cause("pytorch_model.bin", "PK\3\4", "PyTorch");
}

TEST_F(WhisperHuggingFace, NamesWhatIsWrongWithTheVocabulary) {
  expect_cause("vocab.json", R"({"a": 0})", "no token has id 1");
  expect_cause("vocab.json", sample_vocabulary(R"("a": 7)"), "two tokens have id 7");
  expect_cause("vocab.json", sample_vocabulary(R"("▁a": 0)"), "not spelt as byte-level BPE");
  remove("vocab.json");
  expect_refused(folder.path(), folder.path(), "neither vocab.json nor tokenizer.json");
}

TEST_F(WhisperHuggingFace, TakesTheVocabularyFromTokenizerJson) {
  remove("vocab.json");
  folder.write("tokenizer.json", R"({"added_tokens": [{"id": 5}], "vocab": {"x": 0}, "model": {"vocab": )" +
                                     sample_vocabulary() + R"(, "merges": [["a", "b"]]}})");
  EXPECT_EQ(open().tokenizer.bytes(0), " \n\xAD\xFF");
}

TEST_F(WhisperHuggingFace, OpensAllShardsFromTheFolderOrFromOne) {
  split_into_shards();
  const auto shards = ElementsAre(folder.path() / "a.safetensors", folder.path() / "b.safetensors");
  EXPECT_THAT(open().weight_files, shards);
  EXPECT_THAT(open_whisper_checkpoint(folder.path() / "b.safetensors").weight_files, shards);
}

TEST_F(WhisperHuggingFace, NamesWhatIsWrongWithShards) {
  json index = split_into_shards();
  index["weight_map"]["extra"] = "a.safetensors";
  folder.write(kIndex, index.dump());
  expect_refused(folder.path(), folder.path() / "a.safetensors", "lacks tensor extra");
  remove("a.safetensors");
  expect_refused(folder.path(), folder.path() / "a.safetensors", "No such file");
  for (const std::string& shard : {std::string("../b.safetensors"), (folder.path() / "b.safetensors").string()}) {
    index["weight_map"]["extra"] = shard;
    expect_cause(kIndex, index.dump(), "is not a file in the model's folder");
  }
  expect_cause(kIndex, R"({"weight_map": {"w": 1}})", "weight_map");
}

class DamagedHuggingFace : public WhisperHuggingFace {
 protected:
  /// Changes one file at one place, which for half the runs lies in the first 12 kB, where the weights' header is.
  bool opens_after(const std::function<void(std::string&, std::size_t)>& damage) const {
    const auto& [name, intact] = *std::next(files.begin(), any_below(files.size()));
    std::string content = intact;
    damage(content, any_below(any_below(2) == 0 ? std::min<std::size_t>(content.size(), 12000) : content.size()));
    folder.write(name, content);
    const bool opened = opens_soundly(folder.path());
    folder.write(name, intact);
    return opened;
  }
};

TEST_F(DamagedHuggingFace, AnyTruncationIsRefused) {
  EXPECT_TRUE(rc::check([&] {
    const bool opened = opens_after([](std::string& content, std::size_t at) { content.resize(at); });
    RC_ASSERT_FALSE(opened);
  }));
}

TEST_F(DamagedHuggingFace, AnyChangedByteIsRefusedOrHarmless) {
  EXPECT_TRUE(rc::check([&] {
    const char byte = *rc::gen::oneOf(rc::gen::arbitrary<char>(), rc::gen::elementOf(std::string("0189-e.\"[]{},")));
    opens_after([&](std::string& content, std::size_t at) { content[at] = byte; });
  }));
}

}  // namespace
}  // namespace hearth::testing
