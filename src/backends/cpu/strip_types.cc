#include "backends/cpu/strip_types.h"

#include <algorithm>

#include "kernels/stored_strip.h"

namespace hearth::cpu {
namespace {

StripType type_of_strip(const graph::Weight& weight, int first_row, Precision precision, bool may_round) {
  std::optional<ElementType> common;
  bool is_mixed = false;
  bool is_sensitive = false;
  for (int row = first_row; row < std::min(weight.rows, first_row + kernels::kTile); ++row) {
    const graph::RowForm form = weight.form_of_row(row);
    if (!form.type) continue;
    is_mixed |= common && common != form.type;
    is_sensitive |= form.is_sensitive;
    common = form.type;
  }
  if (common && !is_mixed && stays_as_stored(*common, precision) && weight.columns % kernels::kTile == 0)
    return {*common, true};
  if (precision != Precision::int4 || !may_round) return {};
  return {is_sensitive ? ElementType::q5_k : ElementType::q4_k};
}

}  // namespace

bool stays_as_stored(ElementType type, Precision precision) {
  return precision != Precision::f32 && kernels::strip_layout(type);
}

std::vector<StripType> strip_types(const graph::Weight& weight, Precision precision, bool may_round) {
  std::vector<StripType> types;
  for (int row = 0; weight.form_of_row && row < weight.rows; row += kernels::kTile)
    types.push_back(type_of_strip(weight, row, precision, may_round));
  if (std::ranges::none_of(types, [](const StripType& each) { return kernels::strip_layout(each.type).has_value(); }))
    types.clear();
  return types;
}

}  // namespace hearth::cpu
