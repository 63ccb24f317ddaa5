#include "text/schema/value.h"

#include <algorithm>

namespace hearth::text::schema {

const Value* Value::find(std::string_view name) const {
  const auto found = std::ranges::find(members, name, &Value::key);
  return found == members.end() ? nullptr : found->get();
}

bool Value::operator==(const Value& other) const {
  if (type != other.type || members.size() != other.members.size()) return false;
  if (type == kNumber) return number_of(text) == number_of(other.text);
  for (std::size_t at = 0; at < members.size(); ++at) {
    const Value* counterpart = type == kArray ? other.members[at].get() : other.find(members[at]->key);
    if (counterpart == nullptr || *members[at] != *counterpart) return false;
  }
  return text == other.text;
}

std::shared_ptr<const Value> Value::with(std::shared_ptr<const Value> member) const {
  const auto is_equal = [&](const auto& earlier) { return *earlier == *member; };
  Value longer{.type = type,
               .key = key,
               .members = members,
               .has_equal_items = has_equal_items || (type == kArray && std::ranges::any_of(members, is_equal))};
  longer.members.push_back(std::move(member));
  return std::make_shared<const Value>(std::move(longer));
}

}  // namespace hearth::text::schema
