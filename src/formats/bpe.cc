#include "formats/bpe.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <utf8proc.h>

#include <array>
#include <new>
#include <queue>
#include <tuple>

#include "base/fail.h"
#include "base/text.h"

namespace hearth::formats {
namespace {

constexpr int kAbsorbed = -1;

PCRE2_SPTR code_units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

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

}  // namespace

void require_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    utf8proc_int32_t character = 0;
    const auto size =
        utf8proc_iterate(code_units(text) + at, static_cast<utf8proc_ssize_t>(text.size() - at), &character);
    if (size < 0) fail<OptionError>("the text is not valid UTF-8 at byte {}", at);
    at += size;
  }
}

Splitter::Splitter(std::string_view pattern) {
  // PCRE2's own \s would also take U+180E, which Unicode no longer counts as space.
  const std::string exact =
      replaced(replaced(std::string(pattern), "\\s", "\\p{White_Space}"), "\\S", "\\P{White_Space}");
  int error = 0;
  PCRE2_SIZE offset = 0;
  pattern_.reset(pcre2_compile(code_units(exact), exact.size(), PCRE2_UTF | PCRE2_UCP, &error, &offset, nullptr),
                 pcre2_code_free);
  if (!pattern_) fail("cannot compile the tokenizer's pattern '{}' (PCRE2 error {})", pattern, error);
}

void Splitter::split(std::string_view text, std::vector<std::string_view>& pieces) const {
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(pcre2_match_data_create(1, nullptr),
                                                                                  pcre2_match_data_free);
  if (!match) throw std::bad_alloc();
  for (std::size_t start = 0; start < text.size();) {
    const int status = pcre2_match(static_cast<pcre2_code*>(pattern_.get()), code_units(text), text.size(), start,
                                   PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match.get(), nullptr);
    if (status == PCRE2_ERROR_NOMATCH) return pieces.push_back(text.substr(start));
    if (status < 0) fail<OptionError>("cannot split the text at byte {} (PCRE2 error {})", start, status);
    const PCRE2_SIZE* found = pcre2_get_ovector_pointer(match.get());
    if (found[0] > start) pieces.push_back(text.substr(start, found[0] - start));
    pieces.push_back(text.substr(found[0], found[1] - found[0]));
    start = found[1];
  }
}

// A heap keeps a long run of letters from taking quadratic time.
void merge_tokens(std::vector<int>& tokens, const std::function<std::optional<Merge>(int, int)>& find_merge) {
  const int count = static_cast<int>(tokens.size());
  std::vector<int> previous(count);
  std::vector<int> next(count);
  for (int at = 0; at < count; ++at) std::tie(previous[at], next[at]) = std::pair(at - 1, at + 1);

  // The rank and the place, then the two tokens and what they become.
  using Offer = std::tuple<float, int, int, int, int>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer_with_next = [&](int at) {
    if (at < 0 || next[at] == count) return;
    if (const auto merge = find_merge(tokens[at], tokens[next[at]])) {
      offers.emplace(merge->rank, at, tokens[at], tokens[next[at]], merge->token);
    }
  };
  for (int at = 0; at < count; ++at) offer_with_next(at);

  while (!offers.empty()) {
    const auto [rank, at, left, right, joined] = offers.top();
    offers.pop();
    if (tokens[at] != left || next[at] == count || tokens[next[at]] != right) continue;
    tokens[at] = joined;
    tokens[next[at]] = kAbsorbed;
    next[at] = next[next[at]];
    if (next[at] < count) previous[next[at]] = at;
    offer_with_next(previous[at]);
    offer_with_next(at);
  }
  std::erase(tokens, kAbsorbed);
}

std::optional<std::string> bytes_of_spelling(std::string_view spelling) {
  std::string bytes;
  for (std::size_t i = 0; i < spelling.size(); ++i) {
    std::size_t character = static_cast<unsigned char>(spelling[i]);
    if (character >= 0xE0 || (character >= 0x80 && i + 1 == spelling.size())) return std::nullopt;
    if (character >= 0x80) character = (character & 0x1F) << 6 | (spelling[++i] & 0x3F);
    if (character >= kByteOfCharacter.size() || kByteOfCharacter[character] < 0) return std::nullopt;
    bytes.push_back(static_cast<char>(kByteOfCharacter[character]));
  }
  return bytes;
}

}  // namespace hearth::formats
