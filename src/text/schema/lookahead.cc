#include "text/schema/lookahead.h"

#include <algorithm>

#include "text/schema/validator.h"

namespace hearth::text::schema {
namespace {

/// A depth-first search for a way past the next scalar. Where it runs out of steps or work, it assumes one.
class Lookahead {
 public:
  Lookahead(const Schema& root, std::u32string_view alphabet) : validator_(root), alphabet_(alphabet) {}

  bool goes_on(const PartialJson& json, int steps) {
    using enum PartialJson::Expect;
    if (steps == kMaxSteps || validator_.work() > kMaxWork || validator_.has_met_rare_characters()) return true;
    if (!json.literal_rest().empty()) return goes_on_with(json, json.literal_rest().substr(0, 1), steps);
    switch (json.expects()) {
      case value:
        return takes_one_of(json, "[{") || goes_on_with(json, "\"ntf0123456789-", steps);
      case value_or_close:
        return takes_one_of(json, "][{") || goes_on_with(json, "\"ntf0123456789-", steps);
      case key:
      case key_or_close:
        return takes_one_of(json, "}") || goes_on_with(json, "\"", steps);
      case colon:
        return goes_on_with(json, ":", steps);
      case key_text:
      case string:
        return string_goes_on(json, steps);
      case number:
        return goes_on_with(json, " 0123456789.-", steps);
      case comma_or_close:
        return takes_one_of(json, "]},");
      case end:
        break;
    }
    return true;
  }

 private:
  static constexpr int kMaxSteps = 24;
  /// About 10 ms.
  static constexpr std::size_t kMaxWork = 100'000;

  bool takes_one_of(const PartialJson& json, std::string_view bytes) {
    return std::ranges::any_of(bytes, [&](char byte) {
      PartialJson next = json;
      return next.push(byte) && validator_.may_be_valid(next);
    });
  }

  bool goes_on_with(const PartialJson& json, std::string_view one_of_bytes, int steps) {
    return std::ranges::any_of(one_of_bytes, [&](char byte) {
      PartialJson next = json;
      return next.push(byte) && validator_.may_be_valid(next) && goes_on(next, steps + 1);
    });
  }

  bool string_goes_on(const PartialJson& json, int steps) {
    const std::optional<CharacterRange> begun = json.begun_character();
    const auto goes_on_after = [&](char32_t character) {
      if (begun && (character < begun->first || character > begun->last)) return false;
      PartialJson next = json;
      if (next.push_character(character) && validator_.may_be_valid(next) && goes_on(next, steps + 1)) return true;
      return validator_.work() > kMaxWork;
    };
    return (begun ? goes_on_after(begun->first) || goes_on_after(begun->last) : goes_on_with(json, "\"", steps)) ||
           std::ranges::any_of(alphabet_, goes_on_after) || validator_.has_met_rare_characters();
  }

  Validator validator_;
  std::u32string_view alphabet_;
};

}  // namespace

bool is_dead_end(const Schema& root, const PartialJson& json, std::u32string_view alphabet) {
  return !Lookahead(root, alphabet).goes_on(json, 0);
}

}  // namespace hearth::text::schema
