#pragma once

#include <compare>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commands/document.h"
#include "commands/template.h"

// Home Assistant's sentence files, as they are written.

namespace hearth::commands {

/// For each key, such as "domain", some of its values.
using ContextValues = std::map<std::string, std::vector<std::string>>;

struct ListValue {
  Template spoken;
  /// What the slot gets. Values that mean the same have the same.
  std::string value;
  /// Makes it eligible for some sentences and not for others.
  std::map<std::string, std::string> context;
};

struct NumberRange {
  int from = 0;
  int to = 0;
  int step = 1;
  /// 2 for halves and 10 for tenths.
  int parts = 1;
  bool takes_digits = true;

  auto operator<=>(const NumberRange&) const = default;
};

struct SlotList {
  std::vector<ListValue> values;
  std::optional<NumberRange> range;
  bool is_wildcard = false;
};

struct Definitions {
  std::map<std::string, SlotList> lists;
  std::map<std::string, Template> rules;
};

/// Templates that share an intent and its conditions.
struct SentenceBlock {
  std::string intent;
  std::vector<Template> sentences;
  std::map<std::string, std::string> fixed_slots;
  ContextValues required;
  ContextValues excluded;
  /// They hide the file's lists and rules of the same names.
  Definitions own;
  bool lists_are_wildcards = false;
};

struct Sentences {
  /// Empty if the file names none.
  std::string language;
  std::vector<SentenceBlock> blocks;
  Definitions shared;
  /// Such as "please". They may come before or after any sentence.
  std::vector<std::string> skip_words;

  /// As Home Assistant adds custom sentences to its own: lists grow, and rules are replaced.
  void merge(const Sentences& more);
};

/// Any fault is an OptionError with its line.
Sentences sentences_from(const Entry& file);

/// An automation's sentence, which can use no rules. Any fault is an OptionError that starts with `origin`.
Template parse_trigger(std::string_view text, const std::string& origin);

/// The range that a list's name spells, as in {0..100} or {0..100,5}. `origin` starts the error for a bad one.
std::optional<NumberRange> inline_range(const std::string& name, const std::string& origin);

}  // namespace hearth::commands
