#include "formats/tokenizer.h"

#include <mutex>
#include <unordered_map>

#include "base/fail.h"
#include "formats/bpe.h"

namespace hearth::formats {

using TokenIds = std::unordered_map<std::string_view, int>;

struct Tokenizer::Tables {
  explicit Tables(std::vector<std::string> all_tokens) : tokens(std::move(all_tokens)) {}

  // Built on first use, as most runs never encode.
  const TokenIds& ids() const {
    std::call_once(ids_built_, [this] {
      ids_.reserve(tokens.size());
      for (std::size_t id = 0; id < tokens.size(); ++id) ids_.emplace(tokens[id], static_cast<int>(id));
    });
    return ids_;
  }

  const std::vector<std::string> tokens;

 private:
  mutable std::once_flag ids_built_;
  mutable TokenIds ids_;
};

Tokenizer::Tokenizer(std::vector<std::string> tokens) : tables_(std::make_shared<const Tables>(std::move(tokens))) {}

std::vector<int> Tokenizer::encode(std::string_view text) const {
  if (text.empty()) return {};
  require_utf8(text);
  static const Splitter splitter(kGpt2Pattern);
  std::vector<std::string_view> pieces;
  splitter.split(text, pieces);

  const TokenIds& ids = tables_->ids();
  const auto find_merge = [&](int left, int right) {
    const auto joined = ids.find(tables_->tokens[left] + tables_->tokens[right]);
    return joined == ids.end() ? std::nullopt
                               : std::optional(Merge{static_cast<float>(joined->second), joined->second});
  };
  std::vector<int> output;
  for (const std::string_view piece : pieces) {
    std::vector<int> tokens;
    for (const char& byte : piece) {
      const auto token = ids.find({&byte, 1});
      if (token == ids.end())
        fail("the model's vocabulary has no token for byte {:#04x}", static_cast<unsigned char>(byte));
      tokens.push_back(token->second);
    }
    merge_tokens(tokens, find_merge);
    output.insert(output.end(), tokens.begin(), tokens.end());
  }
  return output;
}

std::string_view Tokenizer::bytes(int id) const {
  if (id < 0 || static_cast<std::size_t>(id) >= tables_->tokens.size()) return {};
  return tables_->tokens[id];
}

}  // namespace hearth::formats
