#ifndef OPFORGE_OP_IMPL_SEGMENT_BAGS_H_
#define OPFORGE_OP_IMPL_SEGMENT_BAGS_H_

// The one loop behind GatherReduce and the segment ops. A bag is a stretch of
// positions. Each position names a row of a table, and the rows of a bag are
// reduced, in order, to one row of the output.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/base/allocator.h"
#include "graph/base/thread_pool.h"
#include "graph/tensors/dense_tensor.h"
#include "op_impl/common/combine.h"
#include "op_impl/common/parallel.h"

namespace opforge::segment {

// How the rows of a bag become one. Half floats are reduced as floats, and
// rounded once at the end.
struct BagReduction {
  enum class Divisor : uint8_t { kNone, kCount, kRootOfCount };

  Reduction reduction = Reduction::kAdd;
  // Of a sum.
  Divisor divisor = Divisor::kNone;
  // Whether an empty bag gives zeros, and not the value that it starts from.
  bool zero_if_empty = true;
  // Whether a minimum or a maximum starts from a finite value, not an infinity.
  bool starts_finite = false;

  // What a bag of `count` rows starts from. `Number` is no half float.
  template <typename Number>
  Number Start(int64_t count) const {
    if constexpr (std::is_arithmetic_v<Number>) {
      using Limits = std::numeric_limits<Number>;
      if (count == 0 && zero_if_empty) return 0;
      const auto identity = IdentityOf<Number>(reduction);
      return starts_finite
                 ? std::clamp(identity, Limits::lowest(), Limits::max())
                 : identity;
    } else {
      return {Start<decltype(Number::real)>(count), 0};
    }
  }

  bool Divides(int64_t count) const {
    return divisor != Divisor::kNone && (count > 0 || !zero_if_empty);
  }
  template <typename Float>
  Float DivisorOf(int64_t count) const {
    const auto rows = static_cast<Float>(count);
    return divisor == Divisor::kCount ? rows : std::sqrt(rows);
  }
};

// Gives the row that each position names. It is small, for loops to copy.
class RowIds {
 public:
  // With no `ids`, position i names row i. With `wraps`, -1 is the last row.
  RowIds(const Tensor* ids, int64_t num_rows, bool wraps)
      : elements_(ids != nullptr ? ids->data() : nullptr),
        is_wide_(ids != nullptr && ids->dtype() == DT_INT64),
        wrap_(wraps ? num_rows : 0) {}

  bool in_order() const { return elements_ == nullptr; }

  // Not checked: the caller compares it with the number of rows.
  [[gnu::always_inline]] uint64_t operator[](int64_t position) const {
    if (in_order()) return position;
    const int64_t id = is_wide_ ? LoadWord<int64_t>(elements_, position)
                                : LoadWord<int32_t>(elements_, position);
    return id < 0 ? id + wrap_ : id;
  }

 private:
  const void* elements_;
  bool is_wide_;
  int64_t wrap_;
};

struct Bags {
  int64_t num_rows() const { return table.num_elements() / width; }
  int64_t num_positions() const {
    return ids != nullptr ? ids->num_elements() : num_rows();
  }
  RowIds row_ids() const { return {ids, num_rows(), wraps}; }

  const Tensor& table;
  // The row that each position names. Null where position i names row i.
  const Tensor* ids = nullptr;
  bool wraps = false;
  // Null, or what each position's row is multiplied by.
  const Tensor* weights = nullptr;
  // The positions of each bag, all of which exist.
  absl::Span<const Range> positions;
  BagReduction how;
  Tensor& output;
  // The elements in a row. ReduceBags sets it.
  int64_t width = 0;
};

// Fills the output. `ids_name` names the ids in the error for a bad one.
absl::Status ReduceBags(Bags bags, const char* ids_name, bool tuned,
                        ThreadPool& threads);

// Memory for Bags::positions, which lasts as long as `owner`.
absl::StatusOr<absl::Span<Range>> AllocateBags(int64_t count,
                                               Allocator& allocator,
                                               Tensor& owner);

// Reduces the bags in the range `which`. False if it meets a bad id.
using BagLoop = bool (*)(const Bags& bags, Range which);

// For any type, reduction and width.
BagLoop GeneralBagLoop(const Bags& bags);
// Keeps the output row in vector registers. Null where that is not done.
BagLoop VectorBagLoop(const Bags& bags);

}  // namespace opforge::segment

#endif  // OPFORGE_OP_IMPL_SEGMENT_BAGS_H_
