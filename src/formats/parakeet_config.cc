#include "formats/parakeet_config.h"

#include <algorithm>

#include "base/fail.h"
#include "formats/json_file.h"

namespace hearth::formats {
namespace {

/// One object of a JSON file. Its errors name the file and the key.
class ConfigSection {
 public:
  /// `values` must outlive the section.
  ConfigSection(std::filesystem::path path, const nlohmann::json& values) : path_(std::move(path)), values_(values) {}

  const nlohmann::json& operator[](std::string_view key) const { return member(values_, key); }

  ConfigSection section(std::string_view key) const {
    if (!(*this)[key].is_null() && !(*this)[key].is_object()) refuse(key, "an object");
    return {path_, (*this)[key]};
  }

  int number(std::string_view key, int default_value, int min, int max) const {
    const nlohmann::json fallback = default_value;
    const nlohmann::json& value = (*this)[key].is_null() ? fallback : (*this)[key];
    if (!is_between(value, min, max)) refuse(key, std::format("a whole number from {} to {}", min, max));
    return value.get<int>();
  }

  bool flag(std::string_view key, bool default_value) const {
    if (!(*this)[key].is_null() && !(*this)[key].is_boolean()) refuse(key, "true or false");
    return value_or(values_, key, default_value);
  }

  /// For a setting of which Hearth computes only the default. A null is refused, as it can mean "off".
  void expect(std::string_view key, const nlohmann::json& only) const {
    if (values_.contains(key) && (*this)[key] != only) refuse(key, only.dump());
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view expected) const {
    const nlohmann::json& value = (*this)[key];
    const std::string found = value.is_structured() ? std::format("an {}", value.type_name()) : value.dump();
    fail("{}: {} is {}; expected {}", path_.string(), key, values_.contains(key) ? found : "absent", expected);
  }

  static bool is_between(const nlohmann::json& value, int min, int max) {
    return value.is_number_integer() && value.get<double>() >= min && value.get<double>() <= max;
  }

 private:
  std::filesystem::path path_;
  const nlohmann::json& values_;
};

// The upper limits here and below are several times the largest published model's sizes, and low enough for the size
// of any tensor to fit an int.
ParakeetConfig read_conformer(const ConfigSection& encoder) {
  ParakeetConfig config{.mel_bands = encoder.number("num_mel_bins", 80, 8, 256),
                        .width = encoder.number("hidden_size", 1024, 2, 8192),
                        .layers = encoder.number("num_hidden_layers", 24, 1, 256),
                        .heads = encoder.number("num_attention_heads", 8, 1, 256),
                        .feed_forward_width = encoder.number("intermediate_size", 4096, 1, 32768),
                        .kernel_size = encoder.number("conv_kernel_size", 9, 1, 127),
                        .subsampling_channels = encoder.number("subsampling_conv_channels", 256, 1, 2048),
                        .attention_bias = encoder.flag("attention_bias", true),
                        .convolution_bias = encoder.flag("convolution_bias", true),
                        .scale_input = encoder.flag("scale_input", true)};
  if (config.mel_bands % 8 != 0) encoder.refuse("num_mel_bins", "a multiple of 8");
  if (config.kernel_size % 2 == 0) encoder.refuse("conv_kernel_size", "an odd number");
  if (config.width % 2 != 0 || config.width % config.heads != 0) {
    encoder.refuse("hidden_size", std::format("an even number that {} heads divide", config.heads));
  }
  encoder.expect("model_type", "parakeet_encoder");
  if (encoder["hidden_act"] != "swish") encoder.expect("hidden_act", "silu");
  encoder.expect("num_key_value_heads", config.heads);
  encoder.expect("head_dim", config.width / config.heads);
  encoder.expect("subsampling_factor", 8);
  encoder.expect("subsampling_conv_kernel_size", 3);
  encoder.expect("subsampling_conv_stride", 2);
  return config;
}

ParakeetConfig::Transducer read_transducer(const ConfigSection& model) {
  constexpr int kMaxDuration = 64;
  model.expect("hidden_act", "relu");
  const nlohmann::json& durations = model["durations"];
  const auto is_duration = [](const nlohmann::json& value) {
    return ConfigSection::is_between(value, 0, kMaxDuration);
  };
  if (!durations.is_null() && (!durations.is_array() || durations.empty() || durations.size() > kMaxDuration ||
                               !std::ranges::all_of(durations, is_duration))) {
    model.refuse("durations", std::format("a list of 1 to {0} whole numbers from 0 to {0}", kMaxDuration));
  }
  return {.width = model.number("decoder_hidden_size", 640, 1, 4096),
          .layers = model.number("num_decoder_layers", 2, 1, 16),
          .max_symbols_per_step = model.number("max_symbols_per_step", 10, 1, 100),
          .durations = durations.is_null() ? std::vector{0, 1, 2, 3, 4} : durations.get<std::vector<int>>()};
}

void check_feature_extractor(const ConfigSection& extractor, int mel_bands) {
  extractor.expect("feature_extractor_type", "ParakeetFeatureExtractor");
  extractor.expect("feature_size", mel_bands);
  extractor.expect("sampling_rate", 16000);
  extractor.expect("n_fft", 512);
  extractor.expect("win_length", 400);
  extractor.expect("hop_length", 160);
  extractor.expect("preemphasis", 0.97);
}

}  // namespace

ParakeetConfig read_parakeet_config(const std::filesystem::path& folder) {
  const nlohmann::json settings = read_json_object(folder / "config.json");
  const ConfigSection model(folder / "config.json", settings);
  const bool tdt = model["model_type"] == "parakeet_tdt";
  if (!tdt && model["model_type"] != "parakeet_ctc") model.refuse("model_type", R"("parakeet_tdt" or "parakeet_ctc")");

  ParakeetConfig config = read_conformer(model.section("encoder_config"));
  config.vocabulary_size = model.number("vocab_size", tdt ? 8193 : 1025, 2, 131072);
  config.blank =
      model.number(tdt ? "blank_token_id" : "pad_token_id", tdt ? 8192 : 1024, 0, config.vocabulary_size - 1);
  if (tdt) config.transducer = read_transducer(model);

  // Older versions of transformers write the first of these files, and newer ones the second.
  const std::filesystem::path preprocessor = folder / "preprocessor_config.json";
  const std::filesystem::path processor = folder / "processor_config.json";
  check_feature_extractor({preprocessor, read_json_object_if_present(preprocessor)}, config.mel_bands);
  check_feature_extractor(ConfigSection(processor, read_json_object_if_present(processor)).section("feature_extractor"),
                          config.mel_bands);
  return config;
}

}  // namespace hearth::formats
