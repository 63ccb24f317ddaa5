#include "text/schema/validator.h"

#include <algorithm>

namespace hearth::text::schema {
namespace {

using enum Verdict;
using Stage = Instance::Stage;

Verdict verdict_of(bool holds) { return holds ? valid : invalid; }
Verdict possible_if(bool holds) { return holds ? undecided : invalid; }
Verdict opposite(Verdict verdict) { return verdict == undecided ? undecided : verdict_of(verdict == invalid); }

/// "And". False once the result is invalid, so that the rest need not be checked.
bool narrow(Verdict& result, Verdict part) {
  result = std::min(result, part);
  return result != invalid;
}

/// An open value's count can still grow.
Verdict check_count(const CountRange& range, std::size_t count, bool is_open) {
  if (count > range.max) return invalid;
  if (!is_open) return verdict_of(count >= range.min);
  return count >= range.min && range.max == CountRange().max ? valid : undecided;
}

Verdict check_number(const NumberRules& rules, const Instance& instance) {
  const std::string& text = instance.value->text;
  if (rules.is_free()) return valid;
  if (!instance.is_open) return verdict_of(rules.allows(number_of(text)));
  if (rules.is_integer && instance.is_strict && text.back() == '.') return invalid;
  return possible_if(rules.may_follow(text));
}

const Schema* schema_of_item(const Schema& schema, std::size_t index) {
  return index < schema.prefix_items.size() ? schema.prefix_items[index] : schema.items;
}

/// Whether the key that `object` is writing is, or can become, one that `schema` lists and the object lacks.
bool is_listed_key(const Schema& schema, const Instance& object) {
  const auto fits = [&](const std::string& name) {
    return (object.stage == Stage::partial_key || name == object.key) && object.value->find(name) == nullptr;
  };
  for (auto each = schema.properties.lower_bound(object.key);
       each != schema.properties.end() && each->first.starts_with(object.key); ++each) {
    if (fits(each->first) && !each->second->allows_nothing()) return true;
  }
  return std::ranges::any_of(schema.required,
                             [&](const std::string& name) { return name.starts_with(object.key) && fits(name); });
}

bool is_writing_key(const Instance& instance) {
  return instance.stage == Stage::partial_key || instance.stage == Stage::whole_key;
}

}  // namespace

bool Validator::may_be_valid(const PartialJson& json) {
  const std::vector<Instance> chain = json.instances();
  if (chain.empty()) return true;
  listing_ = {};
  if (check_cached(root_, chain.front()) == invalid) return false;
  const bool is_closed = listing_.lists_keys && !listing_.describes_others;
  return !is_closed || listing_.lists_this_key || !(listing_.is_signature || chain.back().is_strict);
}

Verdict Validator::check(const Schema& schema, const Instance& instance) {
  ++work_;
  const Type type = instance.value->type;
  if (!schema.types[type]) return invalid;
  Verdict result = type == kNumber   ? check_number(schema.number, instance)
                   : type == kString ? check_string(schema, instance)
                   : type == kArray  ? check_array(schema, instance)
                   : type == kObject ? check_object(schema, instance)
                                     : valid;
  if (result != invalid && narrow(result, check_combined(schema, instance)) && is_writing_key(instance))
    note_listing(schema, instance);
  return result;
}

/// Without the cache, references that share a target would take exponential time.
Verdict Validator::check_cached(const Schema& schema, const Instance& instance) {
  VerdictCache& cache = instance.is_open ? instance.verdicts : instance.value->verdicts;
  if (const auto found = cache.find(&schema); found != cache.end()) return found->second;
  const Verdict verdict = check(schema, instance);
  cache.emplace(&schema, verdict);
  return verdict;
}

Verdict Validator::check_whole(const Schema* schema, const Value& value) {
  return schema == nullptr ? valid : check_cached(*schema, {&value});
}

Verdict Validator::check_open_member(const Schema* schema, const Instance& container) {
  if (schema == nullptr) return valid;
  return container.member == nullptr ? possible_if(!schema->allows_nothing()) : check(*schema, *container.member);
}

Verdict Validator::check_combined(const Schema& schema, const Instance& instance) {
  Verdict result = valid;
  if (schema.reference != nullptr && !narrow(result, check_cached(*schema.reference, instance))) return invalid;
  for (const Schema* each : schema.all_of) {
    if (!narrow(result, check(*each, instance))) return invalid;
  }
  // All are checked, since each may list keys.
  Verdict any = verdict_of(schema.any_of.empty());
  for (const Schema* each : schema.any_of) any = std::max(any, check(*each, instance));
  if (!narrow(result, any) || !narrow(result, check_one_of(schema, instance))) return invalid;
  if (schema.negated != nullptr) narrow(result, opposite(check(*schema.negated, instance)));
  if (schema.condition != nullptr) {
    const Verdict condition = check(*schema.condition, instance);
    const auto branch = [&](const Schema* each) { return each == nullptr ? valid : check(*each, instance); };
    const Verdict then = branch(condition == invalid ? schema.otherwise : schema.then);
    narrow(result, condition != undecided || then == branch(schema.otherwise) ? then : undecided);
  }
  return result;
}

Verdict Validator::check_one_of(const Schema& schema, const Instance& instance) {
  if (schema.one_of.empty()) return valid;
  int sure = 0;
  int possible = 0;
  for (const Schema* each : schema.one_of) {
    const Verdict verdict = check(*each, instance);
    sure += verdict == valid ? 1 : 0;
    possible += verdict == invalid ? 0 : 1;
  }
  return sure == 1 && possible == 1 ? valid : possible_if(sure < 2 && possible > 0);
}

bool Validator::may_match(const Pattern& pattern, std::string_view prefix) {
  constexpr std::size_t kCostOfSearch = 8;
  work_ += kCostOfSearch + prefix.size() / kCostOfSearch;
  has_met_rare_characters_ |= pattern.names_rare_characters();
  return pattern.may_follow(prefix);
}

Verdict Validator::check_string(const Schema& schema, const Instance& instance) {
  const std::string& text = instance.value->text;
  Verdict result = valid;
  if (!schema.length.is_free()) {
    const auto length = std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
    narrow(result, check_count(schema.length, length, instance.is_open));
  }
  if (schema.strings) {
    const auto next = schema.strings->lower_bound(text);
    if (next == schema.strings->end()) return invalid;
    narrow(result, instance.is_open ? possible_if(next->starts_with(text)) : verdict_of(*next == text));
  }
  for (const Pattern& pattern : schema.patterns)
    narrow(result, instance.is_open ? possible_if(may_match(pattern, text)) : verdict_of(pattern.is_found_in(text)));
  return result;
}

/// The finished members of an array or an object, each against its own schemas.
Verdict Validator::check_members(const Schema& schema, const Value& container) {
  if (const auto found = container.member_verdicts.find(&schema); found != container.member_verdicts.end())
    return found->second;
  Verdict result = valid;
  for (std::size_t at = 0; at < container.members.size() && result != invalid; ++at) {
    const Value& member = *container.members[at];
    const auto check_value = [&](const Schema* each) { return check_whole(each, member); };
    result = container.type == kArray ? check_value(schema_of_item(schema, at))
                                      : check_property(schema, member.key, check_value);
  }
  return container.member_verdicts[&schema] = result;
}

Verdict Validator::check_array(const Schema& schema, const Instance& instance) {
  const Value& array = *instance.value;
  Verdict result = check_count(schema.item_count, instance.size(), instance.is_open);
  if (result == invalid || (schema.unique_items && array.has_equal_items) ||
      !narrow(result, check_members(schema, array)) || !narrow(result, check_contains(schema, instance))) {
    return invalid;
  }
  if (instance.stage == Stage::value)
    narrow(result, check_open_member(schema_of_item(schema, array.members.size()), instance));
  const bool binds_later_items = schema.unique_items || schema_of_item(schema, instance.size()) != nullptr;
  return instance.is_open && binds_later_items ? std::min(result, undecided) : result;
}

Verdict Validator::check_contains(const Schema& schema, const Instance& instance) {
  if (schema.contains == nullptr) return valid;
  const auto matches = [&](const auto& item) { return check_whole(schema.contains, *item) == valid; };
  const std::size_t count = std::ranges::count_if(instance.value->members, matches);
  const bool may_count = instance.stage == Stage::value && check_open_member(schema.contains, instance) != invalid;
  const std::size_t room = schema.item_count.max - instance.size();
  if (schema.contained.min - std::min(schema.contained.min, count + (may_count ? 1 : 0)) > room) return invalid;
  return check_count(schema.contained, count, instance.is_open);
}

template <typename CheckValue>
Verdict Validator::check_property(const Schema& schema, std::string_view key, const CheckValue& check_value) {
  Verdict result = valid;
  if (schema.property_names != nullptr)
    result = check_whole(schema.property_names, {.type = kString, .text = std::string(key)});
  const auto listed = schema.properties.find(key);
  bool is_additional = listed == schema.properties.end();
  if (!is_additional) narrow(result, check_value(listed->second));
  for (const auto& [pattern, each] : schema.pattern_properties) {
    if (!pattern.is_found_in(key)) continue;
    is_additional = false;
    narrow(result, check_value(each));
  }
  return is_additional ? std::min(result, check_value(schema.additional_properties)) : result;
}

bool Validator::may_be_key(const Schema& schema, const Instance& object) {
  if (schema.property_names != nullptr) {
    const Value key{.type = kString, .text = std::string(object.key)};
    if (check(*schema.property_names, {&key, true}) == invalid) return false;
  }
  const auto may_match_key = [&](const auto& entry) { return may_match(entry.first, object.key); };
  return schema.additional_properties == nullptr || !schema.additional_properties->allows_nothing() ||
         is_listed_key(schema, object) || std::ranges::any_of(schema.pattern_properties, may_match_key);
}

Verdict Validator::check_object(const Schema& schema, const Instance& instance) {
  Verdict result = check_count(schema.property_count, instance.size(), instance.is_open);
  if (result == invalid || !narrow(result, check_members(schema, *instance.value))) return invalid;

  const auto is_missing = [&](const std::string& key) { return !instance.has_key(key); };
  if (const std::size_t missing = std::ranges::count_if(schema.required, is_missing); missing > 0) {
    const auto may_be_written = [&](const std::string& key) {
      return instance.stage == Stage::partial_key && key.starts_with(instance.key) && is_missing(key);
    };
    const std::size_t least =
        instance.size() + missing - (std::ranges::any_of(schema.required, may_be_written) ? 1 : 0);
    if (!narrow(result, possible_if(instance.is_open && least <= schema.property_count.max))) return invalid;
  }
  for (const auto& [key, dependent] : schema.dependents) {
    if (!narrow(result, instance.has_key(key) ? check(*dependent, instance) : instance.is_open ? undecided : valid))
      return invalid;
  }
  if (!instance.is_open) return result;

  if (instance.stage == Stage::partial_key && !may_be_key(schema, instance)) return invalid;
  if (instance.stage >= Stage::whole_key) {
    const auto check_value = [&](const Schema* each) { return check_open_member(each, instance); };
    narrow(result, check_property(schema, instance.key, check_value));
  }
  if (result != valid) return result;
  const auto may_come = [&](const auto& entry) { return is_missing(entry.first); };
  const bool binds_later_keys = schema.additional_properties != nullptr || schema.property_names != nullptr ||
                                !schema.pattern_properties.empty() || std::ranges::any_of(schema.properties, may_come);
  return binds_later_keys ? undecided : valid;
}

void Validator::note_listing(const Schema& schema, const Instance& object) {
  const Schema* additional = schema.additional_properties;
  listing_.lists_keys |= schema.lists_keys;
  listing_.lists_this_key = listing_.lists_this_key || is_listed_key(schema, object);
  listing_.describes_others |= (additional != nullptr && !additional->allows_nothing()) ||
                               !schema.pattern_properties.empty() || schema.property_names != nullptr ||
                               schema.property_count.min > schema.properties.size();
  listing_.is_signature |= schema.is_signature;
}

}  // namespace hearth::text::schema
