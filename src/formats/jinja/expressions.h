#pragma once

#include <chrono>

#include "formats/jinja/lexer.h"
#include "formats/jinja/value.h"

namespace hearth::formats::jinja {

/// One level of nesting, for as long as it lives. Too many are an Error.
class Nesting {
 public:
  Nesting(int& depth, int max);
  Nesting(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

struct Scope {
  /// What all scopes of one rendering share.
  struct Run {
    std::chrono::steady_clock::time_point deadline;
    Scope* top = nullptr;
    int depth = 0;
  };

  Value find(const std::string& name) const;

  Run& run;
  const Scope* outer = nullptr;
  Entries variables;
};

class Expression {
 public:
  Expression() = default;
  template <std::invocable<Scope&> Evaluate>
    requires(!std::is_same_v<Evaluate, Expression>)
  Expression(Evaluate evaluate) : evaluate_(std::make_shared<std::function<Value(Scope&)>>(std::move(evaluate))) {}

  explicit operator bool() const { return evaluate_ != nullptr; }
  /// This is where the limits on time and depth are kept.
  Value operator()(Scope& scope) const;

 private:
  std::shared_ptr<std::function<Value(Scope&)>> evaluate_;
};

Expression parse_expression(Tokens& tokens);
/// Stops before an "if", which in a loop's head is a filter.
Expression parse_without_condition(Tokens& tokens);

}  // namespace hearth::formats::jinja
