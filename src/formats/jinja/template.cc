#include "formats/jinja/template.h"

#include <algorithm>

#include "base/fail.h"
#include "formats/jinja/builtins.h"
#include "formats/jinja/expressions.h"

namespace hearth::formats::jinja {
namespace {

constexpr std::chrono::seconds kLongestRun(3);
constexpr int kDeepestBlocks = 100;
constexpr int kDeepestRun = 1000;

enum class Flow { next, continue_loop, break_loop };
using Statement = std::function<Flow(Scope&, std::string& output)>;
using Names = std::vector<std::string>;

std::string output_of(const Statement& statement, Scope& scope) {
  std::string output;
  statement(scope, output);
  return output;
}

Statement printing(Expression value) {
  return [value = std::move(value)](Scope& scope, std::string& output) {
    output += value(scope).text();
    if (output.size() > kMaxTextBytes) fail("it writes over {} bytes", kMaxTextBytes);
    return Flow::next;
  };
}

void assign(Scope& scope, const Names& names, const Value& value) {
  const List parts = names.size() == 1 ? List{value} : value.items();
  if (parts.size() != names.size()) fail("it unpacks {} values into {} names", parts.size(), names.size());
  for (std::size_t at = 0; at < names.size(); ++at) set_entry(scope.variables, names[at], parts[at]);
}

Value loop_state(const List& items, Integer at) {
  const Integer size = std::ssize(items);
  Entries state = {{"index", at + 1},  {"index0", at},           {"revindex", size - at}, {"revindex0", size - at - 1},
                   {"first", at == 0}, {"last", at == size - 1}, {"length", size}};
  if (at > 0) state.emplace_back("previtem", items[at - 1]);
  if (at < size - 1) state.emplace_back("nextitem", items[at + 1]);
  return state;
}

class TemplateParser {
 public:
  explicit TemplateParser(std::string_view source) : tokens_(source) {}

  /// Up to and with the name of one of the `ends`, which goes into `end_`. Without any, to the template's end.
  Statement block(const Names& ends) {
    const Nesting nesting(tokens_.depth, kDeepestBlocks);
    std::vector<Statement> statements;
    while (!ends.empty() || tokens_.peek().kind != Token::Kind::end) {
      if (tokens_.peek().kind == Token::Kind::text) {
        statements.push_back(printing([text = Value(tokens_.take().text)](Scope&) { return text; }));
      } else if (tokens_.take_if("{{")) {
        statements.push_back(printing(parse_expression(tokens_)));
        tokens_.expect("}}");
      } else if (!tokens_.take_if("{%")) {
        tokens_.fail_here(std::format("'{}'", ends.back()));
      } else if (std::ranges::count(ends, tokens_.peek().text) > 0) {
        end_ = tokens_.take_name();
        break;
      } else {
        statements.push_back(tag());
        tokens_.expect("%}");
      }
    }
    return [statements = std::move(statements)](Scope& scope, std::string& output) {
      const Nesting running(scope.run.depth, kDeepestRun);
      for (const Statement& statement : statements) {
        if (const Flow flow = statement(scope, output); flow != Flow::next) return flow;
      }
      return Flow::next;
    };
  }

 private:
  Statement body(const Names& ends) {
    tokens_.expect("%}");
    return block(ends);
  }

  Statement tag() {
    if (tokens_.take_if("if")) return branches();
    if (tokens_.take_if("for")) return loop();
    if (tokens_.take_if("set")) return assignment();
    if (tokens_.take_if("macro")) return macro();
    if (tokens_.take_if("generation")) return body({"endgeneration"});
    if (tokens_.take_if("break")) return [](Scope&, std::string&) { return Flow::break_loop; };
    if (tokens_.take_if("continue")) return [](Scope&, std::string&) { return Flow::continue_loop; };
    tokens_.fail_here("a tag that Hearth supports");
  }

  Statement branches() {
    std::vector<std::pair<Expression, Statement>> all;
    do {
      const Expression condition = parse_expression(tokens_);
      all.emplace_back(condition, body({"elif", "else", "endif"}));
    } while (end_ == "elif");
    if (end_ == "else") all.emplace_back(Expression(), body({"endif"}));
    return [all = std::move(all)](Scope& scope, std::string& output) {
      for (const auto& [condition, statement] : all) {
        if (!condition || condition(scope).truth()) return statement(scope, output);
      }
      return Flow::next;
    };
  }

  Names targets() {
    const bool bracketed = tokens_.take_if("(");
    Names names = {tokens_.take_name()};
    while (tokens_.take_if(",")) names.push_back(tokens_.take_name());
    if (bracketed) tokens_.expect(")");
    return names;
  }

  Statement loop() {
    const Names names = targets();
    tokens_.expect("in");
    const Expression source = parse_without_condition(tokens_);
    const Expression filter = tokens_.take_if("if") ? parse_expression(tokens_) : Expression();
    Statement each = body({"else", "endfor"});
    Statement otherwise = end_ == "else" ? body({"endfor"}) : Statement();
    return [=, each = std::move(each), otherwise = std::move(otherwise)](Scope& scope, std::string& output) {
      List items = source(scope).items();
      std::erase_if(items, [&](const Value& item) {
        Scope inner{scope.run, &scope};
        assign(inner, names, item);
        return filter && !filter(inner).truth();
      });
      for (Integer at = 0; at < std::ssize(items); ++at) {
        Scope inner{scope.run, &scope, {{"loop", loop_state(items, at)}}};
        assign(inner, names, items[at]);
        if (each(inner, output) == Flow::break_loop) break;
      }
      return items.empty() && otherwise ? otherwise(scope, output) : Flow::next;
    };
  }

  Statement assignment() {
    const Names names = targets();
    const std::string attribute = tokens_.take_if(".") ? tokens_.take_name() : "";
    const Expression value =
        tokens_.take_if("=") ? parse_expression(tokens_) : Expression([text = body({"endset"})](Scope& scope) {
          Scope inner{scope.run, &scope};
          return Value(output_of(text, inner));
        });
    return [=](Scope& scope, std::string&) {
      const Value result = value(scope);
      if (attribute.empty()) {
        assign(scope, names, result);
      } else {
        const Value space = scope.find(names[0]);
        if (!space.is<Namespace>()) space.fail_kind("a namespace");
        result.check_nestable();
        set_entry(*space.as<Namespace>()->entries, attribute, result);
      }
      return Flow::next;
    };
  }

  Statement macro() {
    const std::string name = tokens_.take_name();
    std::vector<std::pair<std::string, Expression>> parameters;
    for (tokens_.expect("("); !tokens_.take_if(")"); tokens_.take_if(",")) {
      const std::string parameter = tokens_.take_name();
      parameters.emplace_back(parameter, tokens_.take_if("=") ? parse_expression(tokens_) : Expression());
    }
    return [name, parameters, text = body({"endmacro"})](Scope& scope, std::string&) {
      const auto call = [&parameters, &text, &run = scope.run](const Arguments& arguments) -> Value {
        Scope inner{run, run.top};
        for (std::size_t at = 0; at < parameters.size(); ++at) {
          const auto& [parameter, fallback] = parameters[at];
          set_entry(inner.variables, parameter,
                    arguments.get(at, parameter, fallback ? fallback(inner) : Undefined{parameter}));
        }
        return output_of(text, inner);
      };
      set_entry(scope.variables, name, Function(call));
      return Flow::next;
    };
  }

  Tokens tokens_;
  std::string end_;
};

}  // namespace

Template::Template(std::string_view source)
    : render_([whole = TemplateParser(source).block({})](const nlohmann::ordered_json& variables) {
        Scope::Run run{std::chrono::steady_clock::now() + kLongestRun};
        Scope top{run, nullptr, global_functions()};
        run.top = &top;
        for (const auto& [name, value] : variables.items()) set_entry(top.variables, name, Value::from_json(value));
        return output_of(whole, top);
      }) {}

}  // namespace hearth::formats::jinja
