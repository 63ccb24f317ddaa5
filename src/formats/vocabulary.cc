#include "formats/vocabulary.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/fail.h"
#include "base/mapping.h"
#include "formats/file_kind.h"
#include "formats/json_file.h"

namespace hearth::formats {
namespace {

namespace fs = std::filesystem;

// GPT-2 spells a byte as the Latin-1 character of that number if it is visible, and as U+0100 onwards otherwise.
constexpr auto kByteOfCharacter = [] {
  std::array<int, 256 + 68> bytes{};
  bytes.fill(-1);
  int next_substitute = 256;
  for (int byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    bytes[visible ? byte : next_substitute++] = byte;
  }
  return bytes;
}();

// `spelling` is valid UTF-8, as the JSON parser has checked.
std::optional<std::string> bytes_of(std::string_view spelling) {
  std::string bytes;
  for (std::size_t i = 0; i < spelling.size(); ++i) {
    std::size_t character = static_cast<unsigned char>(spelling[i]);
    if (character >= 0xE0) return std::nullopt;
    if (character >= 0x80) character = (character & 0x1F) << 6 | (spelling[++i] & 0x3F);
    if (character >= kByteOfCharacter.size() || kByteOfCharacter[character] < 0) return std::nullopt;
    bytes.push_back(static_cast<char>(kByteOfCharacter[character]));
  }
  return bytes;
}

// Takes the tokens from the object that `location` leads to, and stops at its end. Building a tree of the whole file
// would take several times as long.
class TokenCollector final : public nlohmann::json_sax<nlohmann::json> {
 public:
  TokenCollector(fs::path path, std::vector<std::string> location, int count)
      : path_(std::move(path)), location_(std::move(location)), tokens_(count), seen_(count) {}

  std::vector<std::string> take_tokens() {
    const auto missing = std::ranges::find(seen_, false);
    if (missing != seen_.end()) {
      fail("{}: not this model's vocabulary: no token has id {}", path_.string(), missing - seen_.begin());
    }
    return std::move(tokens_);
  }

  bool number_unsigned(std::uint64_t id) override {
    if (!in_vocabulary() || id >= tokens_.size()) return true;
    if (seen_[id]) fail("{}: two tokens have id {}", path_.string(), id);
    auto bytes = bytes_of(key_);
    if (!bytes) fail("{}: token {} is not spelt as byte-level BPE", path_.string(), id);
    tokens_[id] = std::move(*bytes);
    seen_[id] = true;
    return true;
  }

  bool key(std::string& name) override {
    key_ = name;
    return true;
  }
  bool start_object(std::size_t) override { return enter(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) override {
    fail_invalid_json(path_, error);
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(std::int64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool binary(binary_t&) override { return true; }

 private:
  bool in_vocabulary() const { return open_keys_ == location_; }
  bool enter() {
    open_keys_.push_back(std::exchange(key_, {}));
    return true;
  }
  bool leave() {
    if (in_vocabulary()) return false;
    open_keys_.pop_back();
    return true;
  }

  fs::path path_;
  std::vector<std::string> location_;
  std::vector<std::string> open_keys_;
  std::string key_;
  std::vector<std::string> tokens_;
  std::vector<bool> seen_;
};

// `location` lists the keys down to the vocabulary, starting with the empty one of the outermost object.
std::vector<std::string> read_tokens(const fs::path& path, std::vector<std::string> location, int count) {
  const Mapping file = Mapping::of_file(path);
  reject_foreign_file(path, file.text());
  TokenCollector collector(path, std::move(location), count);
  nlohmann::json::sax_parse(file.text(), &collector);
  return collector.take_tokens();
}

}  // namespace

std::vector<std::string> read_vocabulary(const fs::path& folder, int count) {
  if (const fs::path path = folder / "vocab.json"; is_present(path)) return read_tokens(path, {""}, count);
  if (const fs::path path = folder / "tokenizer.json"; is_present(path)) {
    return read_tokens(path, {"", "model", "vocab"}, count);
  }
  fail("{}: the folder holds neither vocab.json nor tokenizer.json", folder.string());
}

}  // namespace hearth::formats
