#pragma once

#include <format>

#include "formats/language/checkpoint.h"
#include "support/random_matrix.h"

namespace hearth::testing {

/// A token for each byte, and then "<end>" and "<turn>".
inline formats::LanguageConventions byte_conventions() {
  formats::TokenizerSpec spec{.added = {{"<end>", 256, true}, {"<turn>", 257, true}}, .byte_level = false};
  for (int byte = 0; byte < 256; ++byte) spec.spellings.push_back(std::format("<0x{:02X}>", byte));
  spec.spellings.resize(258);
  return {.tokenizer = std::make_shared<formats::TextTokenizer>(spec),
          .chat_template = "{% for m in messages %}<turn>{{ m.role }}:{{ m.content }}<end>{% endfor %}<turn>",
          .end_tokens = {256}};
}

/// A small Llama with random weights, and a layer for each mask.
class SeededDecoder {
 public:
  explicit SeededDecoder(const std::vector<std::string>& masks, int window = 0) {
    checkpoint.config = {"llama", 258, 64, 96, 6, 1, 32, 1024, 1e-6F, 0.3F, masks, window};
    checkpoint.conventions = byte_conventions();
    add("embed_tokens.weight", {258, 64});
    add("lm_head.weight", {258, 64});
    add("norm.weight", {64});
    for (std::size_t layer = 0; layer < masks.size(); ++layer) {
      const std::string scope = std::format("layers.{}.", layer);
      for (const char* name : {"input_layernorm", "post_attention_layernorm"}) add(scope + name + ".weight", {64});
      for (const char* name : {"self_attn.k_proj", "self_attn.v_proj"}) add(scope + name + ".weight", {32, 64});
      for (const char* name : {"mlp.gate_proj", "mlp.up_proj"}) add(scope + name + ".weight", {96, 64});
      add(scope + "self_attn.q_proj.weight", {192, 64});
      add(scope + "self_attn.o_proj.weight", {64, 192});
      add(scope + "mlp.down_proj.weight", {64, 96});
    }
  }

  formats::LanguageCheckpoint checkpoint;

 private:
  void add(const std::string& name, const std::vector<std::int64_t>& shape) {
    const Matrix& matrix =
        matrices_.emplace_back(shape.size() == 1 ? random_matrix(1, shape[0], random_, 0.1F, 1)
                                                 : random_matrix(shape[0], shape[1], random_, 0.15F));
    checkpoint.tensors[name] = {.shape = shape, .bytes = std::as_bytes(std::span(matrix.values))};
  }

  std::mt19937 random_{1};
  std::vector<Matrix> matrices_;
};

}  // namespace hearth::testing
