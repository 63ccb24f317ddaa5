#include "commands/template.h"

#include "base/fail.h"
#include "base/text.h"
#include "commands/limits.h"

namespace hearth::commands {
namespace {

class TemplateParser {
 public:
  TemplateParser(std::string_view text, const std::string& origin) : whole_(text), rest_(text), origin_(origin) {}

  /// Reads up to and including `closer`, or to the end if that is 0.
  Expression group(char closer, int depth) {
    if (depth > kMaxNesting) refuse(std::format("brackets are nested deeper than the limit of {}", kMaxNesting));
    Expression result{.parts = {sequence(depth)}};
    while (rest_.starts_with('|') || rest_.starts_with(';')) {
      const Kind kind = take() == '|' ? Kind::choice : Kind::permutation;
      // As in hassil, (a|b;c) is ((a|b);c).
      if (result.kind != kind && result.kind != Kind::sequence) result = {.parts = {std::move(result)}};
      result.kind = kind;
      result.parts.push_back(sequence(depth));
      if (kind == Kind::permutation && std::ssize(result.parts) > kMaxPermutedParts)
        refuse(std::format("more parts may come in any order than the limit of {}", kMaxPermutedParts));
      if (result.parts.size() == 2 && ++depth > kMaxNesting) refuse("'|' and ';' alternate too often");
    }
    if (closer != 0 && rest_.empty()) refuse(std::format("a '{}' is missing", closer));
    if (!rest_.empty() && rest_[0] != closer) refuse(std::format("a '{}' closes nothing", rest_[0]));
    if (closer != 0) take();
    if (result.kind == Kind::sequence) return std::move(result.parts[0]);
    return result;
  }

 private:
  using Kind = Expression::Kind;

  [[noreturn]] void refuse(const std::string& cause) const {
    constexpr std::size_t kMaxQuoted = 200;
    fail<OptionError>("{}: {}{}", origin_, cause, whole_.size() > kMaxQuoted ? "" : std::format(" in '{}'", whole_));
  }

  char take() {
    const char first = rest_[0];
    rest_.remove_prefix(1);
    return first;
  }

  /// Up to the next character that has a meaning.
  std::string words(std::string_view ends) {
    std::string text;
    while (!rest_.empty() && ends.find(rest_[0]) == ends.npos) {
      if (rest_[0] == '\\' && rest_.size() > 1) take();
      text += take();
    }
    return text;
  }

  std::string name(char closer) {
    const std::string text = trim(words("()[]{}<>|;"));
    if (rest_.empty() || take() != closer) refuse(std::format("a '{}' is missing", closer));
    if (text.empty()) refuse(std::format("a name is missing before '{}'", closer));
    return text;
  }

  Expression sequence(int depth) {
    Expression result;
    while (!rest_.empty() && std::string_view("|;)]}>").find(rest_[0]) == std::string_view::npos) {
      if (std::string text = words("()[]{}<>|;"); !text.empty()) {
        result.parts.push_back({Kind::text, std::move(text)});
      } else {
        result.parts.push_back(bracketed(take(), depth + 1));
      }
    }
    return result;
  }

  Expression bracketed(char opener, int depth) {
    if (opener == '(') return group(')', depth);
    if (opener == '[') {
      Expression optional{Kind::choice};
      optional.parts.push_back(group(']', depth));
      optional.parts.emplace_back();
      return optional;
    }
    if (opener == '<') return {Kind::rule, name('>')};
    const std::string both = name('}');
    const std::size_t colon = both.find(':');
    // An '@' marks a slot that is only captured for the response.
    return {Kind::list, trim(both.substr(0, colon), " @"), trim(both.substr(colon == both.npos ? 0 : colon + 1))};
  }

  std::string_view whole_;
  std::string_view rest_;
  const std::string& origin_;
};

}  // namespace

Template parse_template(std::string_view text, std::string origin) {
  if (text.size() > kMaxTemplateBytes)
    fail<OptionError>("{}: a template is longer than the limit of {} bytes", origin, kMaxTemplateBytes);
  Expression expression = TemplateParser(text, origin).group(0, 0);
  return {std::move(expression), std::move(origin)};
}

}  // namespace hearth::commands
