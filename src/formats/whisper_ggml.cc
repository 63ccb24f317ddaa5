// The file is a magic number, the sizes, the mel filters, the tokens, and then tensors to its end. Numbers are 32-bit
// and little-endian, and nothing is padded or aligned.

#include "formats/whisper_ggml.h"

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "formats/alignment_heads.h"
#include "formats/tensor_size.h"
#include "formats/whisper_layout.h"

namespace hearth::formats {
namespace {

constexpr int kFrequencyBins = 201;
constexpr int kLongestName = 128;
// Earlier versions laid their blocks out differently.
constexpr int kQuantisationVersion = 2;

class GgmlReader {
 public:
  GgmlReader(const std::filesystem::path& path, const std::shared_ptr<const Mapping>& file)
      : path_(path), file_(file), rest_(file->text()) {}

  WhisperConfig read_header() {
    take(4);
    WhisperConfig config;
    config.vocabulary_size = number();
    config.width = read_stack(config.encoder);
    const int decoder_width = read_stack(config.decoder);
    config.mel_bands = number();
    quantisation_version_ = number() / 1000;
    check_whisper_sizes(path_, config);
    if (decoder_width != config.width) {
      fail("{}: the decoder's width is {} but the encoder's is {}", path_.string(), decoder_width, config.width);
    }
    config.alignment_heads = alignment_heads_by_shape(config);
    return config;
  }

  // Every Whisper model uses the same filters, which Hearth computes.
  void skip_mel_filters(int mel_bands) {
    section_ = "the mel filters";
    const int bands = number();
    const int bins = number();
    if (bands != mel_bands || bins != kFrequencyBins) {
      fail("{}: damaged: the mel filters are {} by {}; expected {} by {}", path_.string(), bands, bins, mel_bands,
           kFrequencyBins);
    }
    take(sizeof(float) * bands * bins);
  }

  std::vector<std::string> read_tokens(const WhisperConfig& config) {
    section_ = "the vocabulary";
    const int ordinary = ordinary_token_count(config);
    const int count = number();
    if (count < ordinary || count > config.vocabulary_size) {
      fail("{}: damaged: it lists {} tokens; expected {} to {}", path_.string(), count, ordinary,
           config.vocabulary_size);
    }
    std::vector<std::string> tokens(count);
    for (std::string& token : tokens) token = take(static_cast<std::uint32_t>(number()));
    tokens.resize(ordinary);
    return tokens;
  }

  /// By the file's own names.
  std::map<std::string, Tensor> read_tensors() {
    std::map<std::string, Tensor> tensors;
    while (!rest_.empty()) {
      auto [name, tensor] = read_tensor();
      if (!tensors.emplace(name, std::move(tensor)).second) {
        fail("{}: damaged: tensor {} appears twice", path_.string(), name);
      }
    }
    return tensors;
  }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) fail("{}: truncated: the file ends within {}", path_.string(), section_);
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::int32_t number() {
    std::int32_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  /// Returns the width.
  int read_stack(WhisperStack& stack) {
    stack.positions = number();
    const int width = number();
    stack.heads = number();
    stack.layers = number();
    // The format implies this. An absurd width wraps round here, and is refused for itself later.
    stack.feed_forward_width = static_cast<int>(4U * width);
    return width;
  }

  ElementType element_type(int code, const std::string& name) const {
    static const std::map<int, ElementType> kTypes = {
        {0, ElementType::f32},  {1, ElementType::f16},  {2, ElementType::q4_0}, {3, ElementType::q4_1},
        {6, ElementType::q5_0}, {7, ElementType::q5_1}, {8, ElementType::q8_0}, {30, ElementType::bf16}};
    if (const auto type = kTypes.find(code); type != kTypes.end()) return type->second;
    const bool k_quant = code >= 10 && code <= 14;
    fail("{}: tensor {} has {}; Hearth reads f32, f16, q8_0, q5_0, q5_1, q4_0 and q4_1", path_.string(), name,
         k_quant ? std::format("the K-quant type q{}_K", code - 8) : std::format("the unknown type {}", code));
  }

  void check_blocks(const Tensor& tensor, const std::string& name) const {
    if (tensor.type == ElementType::f32 || tensor.type == ElementType::f16 || tensor.type == ElementType::bf16) return;
    if (quantisation_version_ != kQuantisationVersion) {
      fail("{}: quantised in format version {}, and Hearth reads version {}; quantise the model again", path_.string(),
           quantisation_version_, kQuantisationVersion);
    }
    if (tensor.shape.back() % 32 != 0) fail("{}: damaged: the rows of {} are not whole blocks", path_.string(), name);
  }

  std::pair<std::string, Tensor> read_tensor() {
    section_ = "the header of a tensor";
    const std::size_t offset = file_->size() - rest_.size();
    const auto expect = [&](bool sound) {
      if (!sound) fail("{}: damaged: no valid tensor starts at byte {}", path_.string(), offset);
    };
    const int rank = number();
    const int name_size = number();
    const int type_code = number();
    expect(rank >= 1 && rank <= 4 && name_size >= 1 && name_size <= kLongestName);
    std::vector<std::int64_t> shape(rank);
    // The innermost size comes first.
    for (int axis = rank - 1; axis >= 0; --axis) shape[axis] = number();
    const std::string name(take(name_size));
    expect(std::ranges::all_of(name, [](char letter) { return letter > ' ' && letter <= '~'; }));

    Tensor tensor{.type = element_type(type_code, name), .shape = std::move(shape), .file = file_};
    check_blocks(tensor, name);
    const auto size = tensor_size(tensor.type, tensor.shape);
    expect(size.has_value());
    section_ = "tensor " + name;
    tensor.bytes = std::as_bytes(std::span(take(*size)));
    return {name, std::move(tensor)};
  }

  std::filesystem::path path_;
  std::shared_ptr<const Mapping> file_;
  std::string_view rest_;
  std::string section_ = "its header";
  int quantisation_version_ = 0;
};

}  // namespace

WhisperCheckpoint open_whisper_ggml(const std::filesystem::path& path, const std::shared_ptr<const Mapping>& file) {
  GgmlReader reader(path, file);
  const WhisperConfig config = reader.read_header();
  reader.skip_mel_filters(config.mel_bands);
  WhisperCheckpoint checkpoint{
      .path = path, .config = config, .tokenizer = Tokenizer(reader.read_tokens(config)), .weight_files = {path}};

  std::map<std::string, Tensor> stored = reader.read_tensors();
  for (const WhisperTensorSpec& spec : whisper_tensor_specs(config)) {
    auto entry = stored.extract(spec.ggml_name);
    // Nothing counts the tensors, so this is how a file cut between two of them shows.
    if (!entry) fail("{}: truncated or damaged: tensor {} is missing", path.string(), spec.ggml_name);
    Tensor& tensor = checkpoint.tensors[spec.name] = std::move(entry.mapped());
    // The convolutions' biases are stored as columns.
    if (spec.shape.size() == 1 && tensor.shape == std::vector<std::int64_t>{spec.shape[0], 1}) tensor.shape.pop_back();
  }
  if (!stored.empty()) fail("{}: tensor {} is no part of a model of these sizes", path.string(), stored.begin()->first);
  // Walking the headers has paged in the weights around each of them.
  release_file_pages(file->bytes());
  return checkpoint;
}

}  // namespace hearth::formats
