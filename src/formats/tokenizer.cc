#include "formats/tokenizer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <functional>
#include <mutex>
#include <new>
#include <queue>
#include <tuple>
#include <unordered_map>

#include "base/fail.h"

namespace hearth::formats {
namespace {

using TokenIds = std::unordered_map<std::string_view, int>;

// GPT-2's pattern. PCRE2's own \s would also take U+180E, which Unicode no longer counts as space.
constexpr std::string_view kPiecePattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\p{White_Space}\p{L}\p{N}]+)"
    R"(|\p{White_Space}+(?!\P{White_Space})|\p{White_Space}+)";

PCRE2_SPTR code_units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

using Pattern = std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)>;

Pattern compile_piece_pattern() {
  int error = 0;
  PCRE2_SIZE offset = 0;
  Pattern pattern(pcre2_compile(code_units(kPiecePattern), kPiecePattern.size(), PCRE2_UTF | PCRE2_ANCHORED, &error,
                                &offset, nullptr),
                  pcre2_code_free);
  if (!pattern) fail("cannot compile the tokenizer's pattern (PCRE2 error {}); it needs PCRE2 10.40", error);
  return pattern;
}

// Cuts text into the words, numbers and runs of punctuation or space that no token crosses.
std::vector<std::string_view> split_into_pieces(std::string_view text) {
  static const Pattern pattern = compile_piece_pattern();
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(pcre2_match_data_create(1, nullptr),
                                                                                  pcre2_match_data_free);
  if (!match) throw std::bad_alloc();
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start < text.size(); start += pieces.back().size()) {
    // The first match checks all of the text.
    const std::uint32_t options = start == 0 ? 0 : PCRE2_NO_UTF_CHECK;
    const int status = pcre2_match(pattern.get(), code_units(text), text.size(), start, options, match.get(), nullptr);
    if (status <= PCRE2_ERROR_UTF8_ERR1 && status >= PCRE2_ERROR_UTF8_ERR21) {
      fail<OptionError>("the text is not valid UTF-8 at byte {}", pcre2_get_startchar(match.get()));
    }
    if (status < 0) fail("cannot split the text at byte {} (PCRE2 error {})", start, status);
    pieces.push_back(text.substr(start, pcre2_get_ovector_pointer(match.get())[1] - start));
  }
  return pieces;
}

// Starts from single bytes, and keeps joining the two neighbours that form the lowest id, the leftmost on a tie.
// A heap keeps a long run of letters from taking quadratic time.
void append_merged(std::string_view piece, const TokenIds& ids, std::vector<int>& output) {
  struct Part {
    std::size_t previous;
    std::size_t end;
    bool absorbed = false;
  };
  // Indexed by the byte at which a part starts.
  std::vector<Part> parts(piece.size());
  for (std::size_t i = 0; i < piece.size(); ++i) parts[i] = {.previous = i - 1, .end = i + 1};

  using Merge = std::tuple<int, std::size_t, std::size_t>;
  std::priority_queue<Merge, std::vector<Merge>, std::greater<>> merges;
  const auto offer_with_next = [&](std::size_t start) {
    if (parts[start].end == piece.size()) return;
    const std::size_t end = parts[parts[start].end].end;
    const auto token = ids.find(piece.substr(start, end - start));
    if (token != ids.end()) merges.emplace(token->second, start, end);
  };
  for (std::size_t start = 0; start < piece.size(); ++start) offer_with_next(start);

  while (!merges.empty()) {
    const auto [id, start, end] = merges.top();
    merges.pop();
    const std::size_t middle = parts[start].end;
    const bool outdated = parts[start].absorbed || middle == piece.size() || parts[middle].end != end;
    if (outdated) continue;
    parts[middle].absorbed = true;
    parts[start].end = end;
    if (end < piece.size()) parts[end].previous = start;
    if (start > 0) offer_with_next(parts[start].previous);
    offer_with_next(start);
  }

  for (std::size_t start = 0; start < piece.size(); start = parts[start].end) {
    const auto token = ids.find(piece.substr(start, parts[start].end - start));
    if (token == ids.end()) {
      fail("the model's vocabulary has no token for byte {:#04x}", static_cast<unsigned char>(piece[start]));
    }
    output.push_back(token->second);
  }
}

}  // namespace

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
  std::vector<int> output;
  for (const std::string_view piece : split_into_pieces(text)) append_merged(piece, tables_->ids(), output);
  return output;
}

std::string_view Tokenizer::bytes(int id) const {
  if (id < 0 || static_cast<std::size_t>(id) >= tables_->tokens.size()) return {};
  return tables_->tokens[id];
}

}  // namespace hearth::formats
