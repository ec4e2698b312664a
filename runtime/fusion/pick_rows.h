#ifndef OPFORGE_RUNTIME_FUSION_PICK_ROWS_H_
#define OPFORGE_RUNTIME_FUSION_PICK_ROWS_H_

// Divides the rows of a scatter among threads, by the rows that they update.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge {

// For each row, its key: the row of the target that it updates.
struct RowKeys {
  int64_t At(int64_t row) const {
    const int64_t key = index.IntAt(row * stride);
    return key < 0 ? key + target_rows : key;
  }

  const Tensor& index;
  // In elements.
  int64_t stride;
  int64_t target_rows;
};

inline bool CanPickRows(const Tensor& index) {
  return index.dtype() == DT_INT64 || index.dtype() == DT_INT32;
}

// Sets `cuts` to the ends of `parts` ranges of keys that have about as many
// rows each. The outer ends are open, so that a bad key too is in some range.
void BalanceRanges(const RowKeys& keys, int parts, std::vector<int64_t>& cuts);

// PickRows may write this far past the last row that it picks.
inline constexpr int64_t kPickSlack = 32;

// Lists those rows from `begin` up to `end` whose keys are from `least` up to
// `limit`, and returns how many there are.
int64_t PickRows(const RowKeys& keys, int64_t begin, int64_t end, int64_t least,
                 int64_t limit, int64_t* picked);

// Copies the listed rows, of `width` bytes each, to lie end to end.
void PackRows(const std::byte* from, absl::Span<const int64_t> rows,
              int64_t width, std::byte* to);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FUSION_PICK_ROWS_H_
