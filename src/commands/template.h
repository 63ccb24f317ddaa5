#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hearth::commands {

/// A part of a sentence template, in the syntax of Home Assistant's hassil.
struct Expression {
  enum class Kind {
    text,
    sequence,
    /// (a|b). [a] is a choice between a and an empty sequence.
    choice,
    /// (a;b): all of them, in any order.
    permutation,
    /// <rule>
    rule,
    /// {list}, {list:slot} or {0..100:slot}
    list,
  };

  Kind kind = Kind::sequence;
  /// The words, or the name of a rule or list.
  std::string text;
  std::string slot;
  std::vector<Expression> parts;
};

struct Template {
  Expression expression;
  /// "FILE:LINE", for errors.
  std::string origin;
};

/// Bad syntax is an OptionError that starts with `origin`.
Template parse_template(std::string_view text, std::string origin);

}  // namespace hearth::commands
