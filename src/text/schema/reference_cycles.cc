#include "text/schema/reference_cycles.h"

#include <algorithm>
#include <unordered_map>

#include "base/fail.h"

namespace hearth::text::schema {
namespace {

constexpr int kLongestChain = 64;
constexpr int kBeingVisited = -1;

/// How many schemas in a row apply to the same value, from this one on. `depth` came before it.
int chain_length(const Schema& schema, int depth, std::unordered_map<const Schema*, int>& lengths) {
  const auto [known, is_new] = lengths.emplace(&schema, kBeingVisited);
  if (!is_new && known->second == kBeingVisited)
    fail<OptionError>("the schema refers to itself with nothing in between");
  if (depth + (is_new ? 1 : known->second) > kLongestChain)
    fail<OptionError>("the schema is too large: it has over {} references and choices in a row", kLongestChain);
  if (!is_new) return known->second;

  std::vector next = {schema.reference, schema.negated, schema.condition, schema.then, schema.otherwise};
  for (const auto* list : {&schema.all_of, &schema.any_of, &schema.one_of})
    next.insert(next.end(), list->begin(), list->end());
  for (const auto& [key, dependent] : schema.dependents) next.push_back(dependent);
  int longest = 0;
  for (const Schema* each : next) {
    if (each != nullptr) longest = std::max(longest, chain_length(*each, depth + 1, lengths));
  }
  return lengths[&schema] = longest + 1;
}

}  // namespace

void check_reference_cycles(std::span<const Schema* const> schemas) {
  std::unordered_map<const Schema*, int> lengths;
  for (const Schema* schema : schemas) chain_length(*schema, 0, lengths);
}

}  // namespace hearth::text::schema
