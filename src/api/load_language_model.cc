#include "api/load_language_model.h"

#include "api/devices.h"
#include "backends/cpu/strip_types.h"
#include "base/arithmetic.h"
#include "formats/named_tensors.h"
#include "graph/passes.h"
#include "hub/resolve.h"
#include "models/decoder.h"
#include "models/vision_tower.h"

namespace hearth::api {
namespace {

constexpr int kDefaultMaxContext = 32768;
constexpr double kDefaultCacheBytes = 512e6;

/// The CPU pads a head to a multiple of 64 channels.
int padded_head_size(int head_size) { return round_up(head_size, 64); }

double tower_weights(const formats::VisionConfig& tower) {
  const int padded_width = tower.heads * padded_head_size(tower.width / tower.heads);
  return (4.0 * padded_width + 2.0 * tower.feed_forward_width) * tower.width * tower.layers;
}

/// Bytes less than the precision's own forms would take.
double saved_by_stored_types(const formats::LanguageCheckpoint& checkpoint, Precision precision) {
  const std::string head = checkpoint.tensors.contains("lm_head.weight") ? "lm_head.weight" : "embed_tokens.weight";
  double saved = 0;
  for (const auto& [name, tensor] : checkpoint.tensors) {
    const bool is_in_layer = name.starts_with("layers.");
    if (!is_in_layer && name != head && name != "embed_tokens.weight") continue;
    if (tensor.shape.size() != 2 || tensor.shape[1] % 64 != 0 || !cpu::stays_as_stored(tensor.type, precision))
      continue;
    const double bytes_per_64 = name == head ? 1.5 * 68 : is_in_layer && precision == Precision::int4 ? 40 : 68;
    // Scales of six bits each get a byte.
    saved += static_cast<double>(tensor.shape[0] * tensor.shape[1]) * bytes_per_64 / 64 -
             1.03 * static_cast<double>(tensor.bytes.size());
  }
  return saved;
}

struct KvCachePlan {
  bool is_f32 = false;
  double bytes_per_token = 0;
  int pages = 0;
};

KvCachePlan plan_kv_cache(const formats::LanguageCheckpoint& checkpoint, const ModelOptions& options) {
  const formats::LanguageConfig& config = checkpoint.config;
  // A bias can be a hundred times what tells one key from another, which 8 bits would then lose.
  const bool needs_floats =
      options.precision == Precision::f32 || checkpoint.tensors.contains("layers.0.self_attn.k_proj.bias");
  KvCachePlan plan{.is_f32 = options.cache_precision ? options.cache_precision == Precision::f32 : needs_floats};
  plan.bytes_per_token = 2.0 * std::ssize(config.masks) * config.key_heads * padded_head_size(config.head_size) *
                         (plan.is_f32 ? 4.125 : 1.125);
  const int tokens =
      options.cache_tokens > 0 ? options.cache_tokens : static_cast<int>(kDefaultCacheBytes / plan.bytes_per_token);
  plan.pages = ceil_div(std::max(tokens, context_length(config, options)), graph::kPageSize);
  return plan;
}

}  // namespace

int context_length(const formats::LanguageConfig& config, const ModelOptions& options) {
  return options.context_length > 0 ? options.context_length : std::min(config.context_length, kDefaultMaxContext);
}

graph::Module language_module(const formats::LanguageCheckpoint& checkpoint, const ModelOptions& options) {
  const KvCachePlan cache = plan_kv_cache(checkpoint, options);
  graph::Module module{.sources = checkpoint.sources, .has_outliers = true};
  try {
    module.graphs.push_back(
        graph::sdpa_to_paged_attention(models::build_decoder(checkpoint), cache.pages, cache.is_f32));
  } catch (const Error& error) {
    fail("{}: {}", checkpoint.path.string(), error.what());
  }
  if (checkpoint.vision) module.graphs.push_back(models::build_vision_tower(checkpoint));
  return module;
}

text::Model load_language_model(const formats::LanguageCheckpoint& checkpoint, const ModelOptions& options) {
  if (options.context_length > checkpoint.config.context_length && options.on_warning) {
    options.on_warning(std::format("the model was made for {} tokens of context, not {}",
                                   checkpoint.config.context_length, options.context_length));
  }
  graph::Module module = language_module(checkpoint, options);
  const Device device = choose_language_device(options);
  text::Model model{checkpoint.conventions,
                    checkpoint.config.vocabulary_size,
                    context_length(checkpoint.config, options),
                    plan_kv_cache(checkpoint, options).pages,
                    device.load(std::move(module), options),
                    checkpoint.vision,
                    &device.arbiter()};
  formats::release_tensors(checkpoint.tensors);
  return model;
}

text::Model load_language_model(const std::string& name, const ModelOptions& options) {
  // A wrong option should not wait for a download.
  check_model_options(options);
  choose_language_device(options);
  return load_language_model(formats::open_language_checkpoint(hub::resolve_model(name, options)), options);
}

std::uint64_t expected_memory(const formats::LanguageCheckpoint& checkpoint, const ModelOptions& options) {
  const formats::LanguageConfig& config = checkpoint.config;
  const KvCachePlan cache = plan_kv_cache(checkpoint, options);
  const double width = config.width;
  const double layers = (checkpoint.vision ? tower_weights(*checkpoint.vision) : 0) +
                        std::ssize(config.masks) * width *
                            (2.0 * padded_head_size(config.head_size) * (config.heads + config.key_heads) +
                             3.0 * config.feed_forward_width);
  const double tables = width * config.vocabulary_size * (checkpoint.tensors.contains("lm_head.weight") ? 2.5 : 1.5);
  const double weights = options.precision == Precision::f32
                             ? 4 * (layers + tables)
                             : (layers * (options.precision == Precision::int4 ? 40 : 68) + tables * 68) / 64;
  return static_cast<std::uint64_t>(weights - saved_by_stored_types(checkpoint, options.precision) +
                                    cache.bytes_per_token * cache.pages * graph::kPageSize);
}

}  // namespace hearth::api
