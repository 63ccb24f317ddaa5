#include "graph/token_groups.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "base/fail.h"

namespace hearth::graph {
namespace {

void check_token_types(const Tensor& ids, std::span<const Sequence> sequences) {
  if (ids.shape.empty() || ids.shape.size() > 2)
    fail<std::invalid_argument>("token_type_ids must have rank 1 or 2, not {}", ids.shape.size());
  if (!is_integer(ids.type)) fail<std::invalid_argument>("token_type_ids must be of an integer type");
  const std::int64_t length = std::reduce(ids.shape.begin(), ids.shape.end(), std::int64_t{1}, std::multiplies());
  int rows = 0;
  for (const Sequence& sequence : sequences) rows += sequence.rows;
  if (length != 0 && length != rows)
    fail<std::invalid_argument>("token_type_ids has a length of {}, but there are {} new tokens", length, rows);
}

bool is_grouped(const Tensor* ids, int row) {
  float type = 0;
  if (ids != nullptr && !ids->bytes.empty()) ids->read(row, {&type, 1});
  if (type != 0 && type != 1)
    fail<std::invalid_argument>("token_type_ids may hold only 0 and 1, but has the value {} at {}", type, row);
  return type == 1;
}

}  // namespace

void find_token_groups(const Batch& batch, std::vector<TokenGroup>& groups) {
  const Tensor* ids = batch.token_type_ids;
  if (ids != nullptr) check_token_types(*ids, batch.sequences);
  groups.clear();
  for (const Sequence& sequence : batch.sequences) {
    for (int first = 0, size = 0; first < sequence.rows; first += size) {
      const int row = static_cast<int>(groups.size());
      size = 0;
      while (first + size < sequence.rows && is_grouped(ids, row + size)) ++size;
      size = std::max(size, 1);
      groups.insert(groups.end(), size, {sequence.past + first, sequence.past + first + size});
    }
  }
}

}  // namespace hearth::graph
