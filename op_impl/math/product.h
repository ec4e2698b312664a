#ifndef OPFORGE_OP_IMPL_MATH_PRODUCT_H_
#define OPFORGE_OP_IMPL_MATH_PRODUCT_H_

// The inner loops of a matrix product. The bits of a row of the result depend
// on no other row, so blocks and threads change nothing.

#include <cstdint>

#include "graph/tensors/data_type.h"

namespace opforge {
inline namespace kernels {

// Stands for `c = a @ b + bias`, where `a` is [m, k] and `c` is [m, n]. Strides
// count elements.
struct ProductBlock {
  const void* a;
  // Its columns come in panels. Every row of a panel may be read up to a whole
  // number of vectors.
  const void* b;
  // One row of `n` elements, or null.
  const void* bias;
  void* c;
  int64_t m;
  int64_t k;
  int64_t n;
  int64_t c_stride;
  int64_t b_row_stride;
  int64_t b_panel_stride;
};

struct ProductLoops {
  void (*by_panels)(const ProductBlock& block);
  // For a `b` that is one contiguous column.
  void (*by_column)(const ProductBlock& block);
  // How many elements a vector holds, and how many columns a panel does.
  int64_t lanes;
  int64_t panel;
};

// For float or double.
ProductLoops FindFloatProductLoops(DataType type);

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_MATH_PRODUCT_H_
