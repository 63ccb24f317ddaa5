#include "text/json.h"

#include "base/fail.h"

namespace hearth::text {

Json parse_json(std::string_view text, std::string_view what) try {
  constexpr int kDeepest = 64;
  return Json::parse(text, [&](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) fail<OptionError>("{} is nested over {} deep", what, kDeepest);
    return true;
  });
} catch (const Json::exception& error) {
  const std::string_view cause = error.what();
  fail<OptionError>("{} is not valid JSON: {}", what, cause.substr(cause.find("] ") + 2));
}

}  // namespace hearth::text
