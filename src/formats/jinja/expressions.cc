#include "formats/jinja/expressions.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "formats/jinja/builtins.h"

namespace hearth::formats::jinja {
namespace {

using Kind = Token::Kind;

constexpr int kDeepestSyntax = 100;
constexpr int kDeepestEvaluation = 1000;

Expression constant(Value value) {
  return [value = std::move(value)](Scope&) { return value; };
}

/// Named ones have a name.
struct ArgumentList {
  Arguments operator()(Scope& scope) const {
    Arguments arguments;
    for (const auto& [name, value] : all) {
      name.empty() ? arguments.positional.push_back(value(scope)) : arguments.named.push_back({name, value(scope)});
    }
    return arguments;
  }

  std::vector<std::pair<std::string, Expression>> all;
};

/// By descent, from the loosest binding to the tightest.
class ExpressionParser {
 public:
  explicit ExpressionParser(Tokens& tokens) : tokens_(tokens) {}

  Expression conditional() {
    const Nesting nesting(tokens_.depth, kDeepestSyntax);
    Expression chosen = logical("or");
    if (!tokens_.take_if("if")) return chosen;
    const Expression condition = logical("or");
    const Expression other = tokens_.take_if("else") ? conditional() : constant({});
    return [=](Scope& scope) { return condition(scope).truth() ? chosen(scope) : other(scope); };
  }

  Expression logical(std::string_view word) {
    const bool is_or = word == "or";
    const auto operand = [&] { return is_or ? logical("and") : negation(); };
    Expression left = operand();
    while (tokens_.take_if(word)) {
      left = [left, right = operand(), is_or](Scope& scope) {
        const Value first = left(scope);
        return first.truth() == is_or ? first : right(scope);
      };
    }
    return left;
  }

 private:
  Expression negation() {
    if (!tokens_.take_if("not")) return binary(0);
    const Nesting nesting(tokens_.depth, kDeepestSyntax);
    return [inner = negation()](Scope& scope) -> Value { return !inner(scope).truth(); };
  }

  std::string take_operator(std::size_t level) {
    static const std::vector<std::vector<std::string>> kLevels = {
        {"==", "!=", "<", "<=", ">", ">=", "in"}, {"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}};
    if (level == 0 && tokens_.sees("in", 1) && tokens_.take_if("not")) return "not " + tokens_.take().text;
    const auto found =
        std::ranges::find_if(kLevels[level], [&](const std::string& name) { return tokens_.take_if(name); });
    return found == kLevels[level].end() ? "" : *found;
  }

  Expression binary(std::size_t level) {
    const auto operand = [&] { return level == 4 ? filtered(signed_value()) : binary(level + 1); };
    Expression left = operand();
    Expression compared;
    for (std::string name; !(name = take_operator(level)).empty();) {
      const Expression right = operand();
      // In a < b < c, b is compared twice.
      left = [left, compared, right, name](Scope& scope) {
        Value first = left(scope);
        if (compared && !first.truth()) return first;
        return apply_operator(name, compared ? compared(scope) : first, right(scope));
      };
      if (level == 0) compared = right;
    }
    return left;
  }

  Expression signed_value() {
    if (!tokens_.sees("-") && !tokens_.sees("+")) return suffixed(primary());
    const Nesting nesting(tokens_.depth, kDeepestSyntax);
    const std::string sign = tokens_.take().text;
    return [sign, inner = signed_value()](Scope& scope) { return apply_operator(sign, Integer{0}, inner(scope)); };
  }

  Expression filtered(Expression value) {
    while (tokens_.sees("|") || tokens_.sees("is")) {
      const bool is_test = tokens_.take().text == "is";
      const bool negated = is_test && tokens_.take_if("not");
      const std::string name = tokens_.take_name();
      ArgumentList given = tokens_.take_if("(") ? arguments(")") : ArgumentList();
      if (is_test && given.all.empty() && starts_bare_argument()) given.all.emplace_back("", suffixed(primary()));
      value = [=](Scope& scope) {
        return is_test ? Value(apply_test(value(scope), name, given(scope)) != negated)
                       : apply_filter(value(scope), name, given(scope));
      };
    }
    return value;
  }

  bool starts_bare_argument() const {
    const auto seen = [&](const char* word) { return tokens_.sees(word); };
    if (tokens_.peek().kind == Kind::symbol) return seen("[") || seen("{");
    return std::ranges::none_of(std::array{"else", "or", "and", "if", "is"}, seen);
  }

  Expression suffixed(Expression value) {
    while (true) {
      if (tokens_.take_if("[")) {
        value = subscripted(value);
      } else if (tokens_.take_if("(")) {
        value = [value, given = arguments(")")](Scope& scope) {
          const Value function = value(scope);
          if (!function.is<Function>()) function.fail_kind("a function");
          return (*function.as<Function>())(given(scope));
        };
      } else if (!tokens_.take_if(".")) {
        return value;
      } else if (tokens_.sees("(", 1)) {
        const std::string name = tokens_.take_name();
        tokens_.take();
        value = [value, name, given = arguments(")")](Scope& scope) {
          return call_method(value(scope), name, given(scope));
        };
      } else {
        const Value key = tokens_.peek().kind == Kind::number ? number() : Value(tokens_.take_name());
        value = [value, key](Scope& scope) { return get_item(value(scope), key); };
      }
    }
  }

  Expression subscripted(const Expression& value) {
    const auto part = [&] { return tokens_.sees(":") || tokens_.sees("]") ? constant(nullptr) : conditional(); };
    const Expression start = part();
    if (tokens_.take_if("]")) return [=](Scope& scope) { return get_item(value(scope), start(scope)); };
    tokens_.expect(":");
    const Expression stop = part();
    tokens_.take_if(":");
    const Expression step = part();
    tokens_.expect("]");
    return [=](Scope& scope) { return get_slice(value(scope), start(scope), stop(scope), step(scope)); };
  }

  /// Calls `item` for each of a list's, up to and with its end.
  void separated(std::string_view end, const std::function<void()>& item) {
    while (!tokens_.take_if(end)) {
      item();
      if (!tokens_.sees(end)) tokens_.expect(",");
    }
  }

  ArgumentList arguments(std::string_view end) {
    ArgumentList list;
    separated(end, [&] {
      const std::string name = tokens_.sees("=", 1) ? tokens_.take_name() : "";
      if (!name.empty()) tokens_.take();
      list.all.emplace_back(name, conditional());
    });
    return list;
  }

  Value number() {
    const std::string digits = tokens_.take().text;
    double value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return digits.find('.') != std::string::npos || value > 0x1p53 ? Value(value) : Value(static_cast<Integer>(value));
  }

  Expression mapping() {
    std::vector<std::pair<Expression, Expression>> pairs;
    separated("}", [&] {
      const Expression key = conditional();
      tokens_.expect(":");
      pairs.emplace_back(key, conditional());
    });
    return [pairs](Scope& scope) -> Value {
      Entries entries;
      for (const auto& [key, value] : pairs) set_entry(entries, key(scope).text(), value(scope));
      return entries;
    };
  }

  /// A tuple is a list here.
  Expression bracketed(std::string_view end) {
    Expression first = tokens_.sees(end) ? Expression() : conditional();
    if (first && end == ")" && tokens_.take_if(end)) return first;
    if (!tokens_.sees(end)) tokens_.expect(",");
    ArgumentList items = arguments(end);
    if (first) items.all.emplace(items.all.begin(), "", first);
    return [items](Scope& scope) -> Value { return items(scope).positional; };
  }

  Expression primary() {
    if (tokens_.peek().kind == Kind::number) return constant(number());
    if (tokens_.peek().kind == Kind::string) {
      std::string text;
      while (tokens_.peek().kind == Kind::string) text += tokens_.take().text;
      return constant(text);
    }
    if (tokens_.take_if("{")) return mapping();
    if (tokens_.take_if("[")) return bracketed("]");
    if (tokens_.take_if("(")) return bracketed(")");
    if (tokens_.peek().kind != Kind::name) tokens_.fail_here("a value");
    const std::string name = tokens_.take_name();
    if (name == "none" || name == "None") return constant(nullptr);
    if (name == "true" || name == "True" || name == "false" || name == "False") return constant(name.size() == 4);
    return [name](Scope& scope) { return scope.find(name); };
  }

  Tokens& tokens_;
};

}  // namespace

Nesting::Nesting(int& depth, int max) : depth_(depth) {
  if (depth >= max) fail("it nests over {} deep", max);
  ++depth;
}

Value Scope::find(const std::string& name) const {
  if (const Value* found = find_entry(variables, name)) return *found;
  return outer != nullptr ? outer->find(name) : Undefined{name};
}

Value Expression::operator()(Scope& scope) const {
  if (std::chrono::steady_clock::now() > scope.run.deadline) fail("it takes too long");
  const Nesting nesting(scope.run.depth, kDeepestEvaluation);
  return (*evaluate_)(scope);
}

Expression parse_expression(Tokens& tokens) { return ExpressionParser(tokens).conditional(); }

Expression parse_without_condition(Tokens& tokens) { return ExpressionParser(tokens).logical("or"); }

}  // namespace hearth::formats::jinja
