#include "text/schema/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/fail.h"

namespace hearth::text::schema {
namespace {

const std::string kDate =
    R"((?:(?!0000)\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31))"
    R"(|(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:0[48]|[2468][048]|[13579][26])00)-02-29))";
const std::string kClock = R"((?:[01]\d|2[0-3]):[0-5]\d)";
/// RFC 3339 asks for a zone. It is optional here, since pydantic gives its naive times the same formats.
const std::string kTime = kClock + R"(:[0-5]\d(?:\.\d{1,9})?(?:[Zz]|[+-])" + kClock + ")?";
const std::string kOctet = R"((?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))";
const std::string kDurationTime = R"(T(?=\d)(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?)";

}  // namespace

Pattern::Pattern(const std::string& source) : source_(source) {
  constexpr std::uint32_t kEcmaScript =
      PCRE2_UTF | PCRE2_ALT_BSUX | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_NEVER_BACKSLASH_C;
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(), kEcmaScript, &error, &offset, nullptr);
  if (code == nullptr) {
    std::array<char, 128> cause{};
    pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(cause.data()), cause.size());
    fail<OptionError>("is not a regular expression: {}", cause.data());
  }
  code_.reset(code, pcre2_code_free);
  std::uint32_t options = 0;
  pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &options);
  is_anchored_ = (options & PCRE2_ANCHORED) != 0;
  const auto has_escape = [&](char letter) { return source.find({'\\', letter}) != std::string::npos; };
  names_rare_characters_ = std::ranges::any_of(source, [](unsigned char c) { return c < ' ' || c > '~'; }) ||
                           std::ranges::any_of(std::string_view("pPuxcrfv0"), has_escape);
}

std::optional<Pattern> Pattern::of_format(std::string_view format) {
  static const std::map<std::string_view, std::string> kSources = {
      {"date", kDate},
      {"time", kTime},
      {"date-time", kDate + "[Tt]" + kTime},
      {"duration", R"(P(?:\d+W|(?=\d|T)(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:)" + kDurationTime + ")?)"},
      {"uuid", R"([\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12})"},
      {"ipv4", kOctet + R"((?:\.)" + kOctet + "){3}"},
      {"email", R"([^\s@]+@[^\s@]+)"},
      {"uri", R"([a-zA-Z][a-zA-Z\d+.-]*:\S*)"}};
  const auto found = kSources.find(format);
  return found == kSources.end() ? std::nullopt : std::optional(Pattern("^(?:" + found->second + ")$"));
}

bool Pattern::is_found_in(std::string_view text) const { return search(text, 0); }

bool Pattern::may_follow(std::string_view prefix) const {
  // PCRE2 reports a partial match only once it has looked at a character.
  return !is_anchored_ || prefix.empty() || search(prefix, PCRE2_PARTIAL_HARD);
}

bool Pattern::search(std::string_view text, std::uint32_t options) const {
  constexpr std::uint32_t kMaxSteps = 1'000'000;
  static thread_local const std::shared_ptr<pcre2_match_data> match(pcre2_match_data_create(1, nullptr),
                                                                    pcre2_match_data_free);
  static const auto kLimits = [] {
    std::shared_ptr<pcre2_match_context> limits(pcre2_match_context_create(nullptr), pcre2_match_context_free);
    pcre2_set_match_limit(limits.get(), kMaxSteps);
    return limits;
  }();
  const int status = pcre2_match(static_cast<pcre2_code*>(code_.get()), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                 text.size(), 0, options, match.get(), kLimits.get());
  if (status < PCRE2_ERROR_PARTIAL)
    fail<OptionError>("the schema's pattern '{}' takes over {} steps to match", source_, kMaxSteps);
  return status != PCRE2_ERROR_NOMATCH;
}

}  // namespace hearth::text::schema
