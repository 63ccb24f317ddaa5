#include "commands/sentences.h"

#include <charconv>

#include "base/fail.h"
#include "base/text.h"
#include "commands/limits.h"

namespace hearth::commands {
namespace {

Template template_from(const Entry& entry) { return parse_template(trim(entry.text()), entry.origin()); }

/// Any value as text that differs where the values do.
std::string flattened(const Entry& entry) {
  std::string text = entry.scalar;
  for (const Entry& child : entry.children) text += std::format("({}={})", child.key, flattened(child));
  return text;
}

std::map<std::string, std::string> flattened_members(const Entry& map) {
  std::map<std::string, std::string> members;
  for (const Entry& member : map.members()) members[member.key] = flattened(member);
  return members;
}

/// Leaves out a key that only has to be present, as `area: {slot: true}` is by the satellite's own place.
ContextValues context_from(const Entry& map) {
  ContextValues context;
  for (const Entry& member : map.members()) {
    const Entry& values = member.kind == Entry::Kind::map ? member["value"] : member;
    if (!values.is_null()) context[member.key] = values.texts();
  }
  return context;
}

void check_range(const NumberRange& range, const std::string& origin) {
  if (range.step < 1 || range.to < range.from) fail<OptionError>("{}: a range must count upwards", origin);
  if (((std::int64_t{range.to} - range.from) / range.step + 1) * range.parts > kMaxRangeNumbers)
    fail<OptionError>("{}: a range has more than the limit of {} numbers", origin, kMaxRangeNumbers);
}

NumberRange range_from(const Entry& entry) {
  NumberRange range{.from = entry.required("from").integer(),
                    .to = entry.required("to").integer(),
                    .step = entry["step"].is_null() ? 1 : entry["step"].integer(),
                    .takes_digits = entry["digits"].flag(true)};
  if (const Entry& fractions = entry["fractions"]; !fractions.is_null()) {
    if (fractions.text() != "halves" && fractions.text() != "tenths")
      fractions.refuse("'fractions' must be halves or tenths");
    range.parts = fractions.text() == "halves" ? 2 : 10;
  }
  check_range(range, entry.origin());
  return range;
}

SlotList list_from(const Entry& entry) {
  SlotList list{.is_wildcard = entry["wildcard"].flag(false)};
  if (!entry["range"].is_null()) list.range = range_from(entry["range"]);
  if (!list.is_wildcard && !list.range && entry["values"].is_null())
    entry.refuse(std::format("the list '{}' needs values, a range or wildcard: true", entry.key));
  for (const Entry& value : entry["values"].items()) {
    if (value.kind != Entry::Kind::map) {
      list.values.push_back({template_from(value), value.text()});
      continue;
    }
    const Entry& spoken = value.required("in");
    list.values.push_back({template_from(spoken), flattened(value["out"].is_null() ? spoken : value["out"]),
                           flattened_members(value["context"])});
  }
  return list;
}

Definitions definitions_from(const Entry& entry) {
  Definitions definitions;
  for (const Entry& list : entry["lists"].members()) definitions.lists[list.key] = list_from(list);
  for (const Entry& rule : entry["expansion_rules"].members()) definitions.rules[rule.key] = template_from(rule);
  return definitions;
}

SentenceBlock block_from(const std::string& intent, const Entry& entry) {
  entry.allow_keys({"sentences", "slots", "requires_context", "excludes_context", "lists", "expansion_rules",
                    "response", "metadata", "required_keywords", "settings"});
  SentenceBlock block{.intent = intent,
                      .fixed_slots = flattened_members(entry["slots"]),
                      .required = context_from(entry["requires_context"]),
                      .excluded = context_from(entry["excludes_context"]),
                      .own = definitions_from(entry)};
  for (const Entry& sentence : entry.required("sentences").items()) block.sentences.push_back(template_from(sentence));
  return block;
}

void check_trigger(const Expression& expression, const std::string& origin) {
  if (expression.kind == Expression::Kind::rule)
    fail<OptionError>("{}: there is no rule <{}>", origin, expression.text);
  if (expression.kind == Expression::Kind::list) inline_range(expression.text, origin);
  for (const Expression& part : expression.parts) check_trigger(part, origin);
}

}  // namespace

Template parse_trigger(std::string_view text, const std::string& origin) {
  Template trigger = parse_template(text, origin);
  check_trigger(trigger.expression, origin);
  return trigger;
}

void Sentences::merge(const Sentences& more) {
  blocks.insert(blocks.end(), more.blocks.begin(), more.blocks.end());
  skip_words.insert(skip_words.end(), more.skip_words.begin(), more.skip_words.end());
  for (const auto& [name, rule] : more.shared.rules) shared.rules[name] = rule;
  for (const auto& [name, list] : more.shared.lists) {
    SlotList& own = shared.lists[name];
    if (own.values.empty() || list.values.empty()) {
      own = list;
    } else {
      own.values.insert(own.values.end(), list.values.begin(), list.values.end());
    }
  }
}

Sentences sentences_from(const Entry& file) {
  file.allow_keys({"language", "intents", "lists", "expansion_rules", "skip_words", "responses", "settings"});
  Sentences sentences{.language = file["language"].is_null() ? "" : file["language"].text(),
                      .shared = definitions_from(file),
                      .skip_words = file["skip_words"].texts()};
  for (const Entry& intent : file["intents"].members()) {
    for (const Entry& block : intent.required("data").items())
      sentences.blocks.push_back(block_from(intent.key, block));
  }
  return sentences;
}

std::optional<NumberRange> inline_range(const std::string& name, const std::string& origin) {
  std::string_view rest = name;
  const auto take = [&rest](std::string_view before, int& number) {
    if (!rest.starts_with(before)) return false;
    const auto [stop, error] = std::from_chars(rest.data() + before.size(), rest.data() + rest.size(), number);
    rest.remove_prefix(stop - rest.data());
    return error == std::errc();
  };
  NumberRange range;
  if (!take("", range.from) || !take("..", range.to) || (!rest.empty() && !take(",", range.step)) || !rest.empty())
    return std::nullopt;
  check_range(range, origin);
  return range;
}

}  // namespace hearth::commands
