#include "formats/vocabulary.h"

#include <algorithm>

#include "base/fail.h"
#include "base/mapping.h"
#include "formats/bpe.h"
#include "formats/file_kind.h"
#include "formats/json_file.h"

namespace hearth::formats {
namespace {

namespace fs = std::filesystem;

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
    auto bytes = bytes_of_spelling(key_);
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
