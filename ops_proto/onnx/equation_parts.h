#ifndef OPFORGE_OPS_PROTO_ONNX_EQUATION_PARTS_H_
#define OPFORGE_OPS_PROTO_ONNX_EQUATION_PARTS_H_

#include "graph/base/require_cxx20.h"

// Pieces of shape equations that the ops of a family share. Each is a string
// that holds either input patterns or clauses for `where`.

// clang-format off

// Patterns of a matrix product. The result has the dims OPFORGE_PRODUCT_DIMS.
#define OPFORGE_PRODUCT_PATTERNS(left, right)       \
  #left "[~batch, m if rank(" #left ") > 1, k], "   \
  #right "[~batch, k, n if rank(" #right ") > 1]: " \
  "'the inner dims must agree'"
#define OPFORGE_PRODUCT_DIMS(left, right) \
  "[*batch, m if rank(" #left ") > 1, n if rank(" #right ") > 1]"

// Patterns of two matrices, each of which may be transposed.
#define OPFORGE_GEMM_PATTERNS           \
  "A[m, k] if not transA else [k, m], " \
  "B[k, n] if not transB else [n, k]: 'the inner dims must agree'"

// Patterns for a scale or zero point of the operands `left` and `right`. It is
// shared along the dim that is summed.
#define OPFORGE_FOR_EACH_ROW(port)                                  \
  #port "[~[m]] if rank(" #port ") <= 1 else [~put(left, -1, 1)]: " \
  "'a scale or zero point must serve the whole tensor or each row'"
#define OPFORGE_FOR_EACH_COLUMN(port)                               \
  #port "[~[right[-1]]] if rank(" #port ") <= 1 or len(right) < 2 " \
  "else [~put(right, -2, 1)]: "                                     \
  "'a scale or zero point must serve the whole tensor or each column'"

// Patterns for the attributes that move a window over `r` spatial dims. The
// pads count only if the test `is_padded` holds.
#define OPFORGE_WINDOW_PATTERNS(is_padded) \
  "strides=[*stride(r)] default 1, "       \
  "dilations=[*dilation(r)] default 1, "   \
  "pads=[*before(r), *after(r)]" is_padded " default 0"
#define OPFORGE_UNLESS_AUTO_PAD " if is_explicit"
#define OPFORGE_PADDING_KINDS                  \
  "is_explicit = auto_pad in ('NOTSET', ''), " \
  "same = not is_explicit and auto_pad != 'VALID'"

// Clauses that check such a window. Its `extent` runs from its first tap to its
// last.
#define OPFORGE_WINDOW_CLAUSES                \
  "kernel >= 1, stride >= 1, dilation >= 1, " \
  "extent = (kernel - 1)*dilation + 1"

// Clauses that count the `places` which the window takes in dims of `size`.
#define OPFORGE_PLACES_CLAUSES                                 \
  "padded = size + (before + after), "                         \
  "extent <= padded: 'the window must fit the padded input', " \
  "places = (padded - extent)//stride + 1"

// Patterns and clauses of a convolution, whose result has the dims
// [n, m, *places]. ONNX Runtime crops by negative pads, so they are allowed.
#define OPFORGE_CONVOLUTION_PATTERNS(image, filters)          \
  #image "[n, c*group, *size(r)]: "                           \
  "'the channels must be those of the weights times group', " \
  #filters "[m, c, *kernel(r)], "                             \
  "kernel_shape=[*kernel] if size(kernel_shape) > 0: "        \
  "'kernel_shape must match the weights'"
#define OPFORGE_FILTER_CLAUSES                                             \
  "r >= 1: 'there must be a spatial dim, so the rank must be 3 or more', " \
  "group >= 1, m % group == 0: "                                           \
  "'group must divide the first dim of the weights', "                     \
  OPFORGE_WINDOW_CLAUSES
#define OPFORGE_AUTO_PAD_CLAUSES \
  OPFORGE_PADDING_KINDS ", "     \
  "pads == 0 if not is_explicit: 'pads and auto_pad must not both be set'"
#define OPFORGE_CONVOLUTION_CLAUSES                                        \
  OPFORGE_FILTER_CLAUSES ", " OPFORGE_AUTO_PAD_CLAUSES ", "                \
  "padded = size + (before + after), "                                     \
  "extent <= padded if not same: 'the window must fit the padded input', " \
  "places = ceildiv(size, stride) if same "                                \
  "else (padded - extent)//stride + 1"

// Patterns and clauses of a pool, which rounds up if `rounds_up` holds.
// docs/onnx-operators.md explains each case. The size is unknown where ONNX and
// ONNX Runtime disagree. When rounding up, the last window may overhang the
// padded input, but may not start in the padding after it. When rounding down,
// both round a negative size towards 0.
#define OPFORGE_POOL_PATTERNS                                                  \
  "kernel_shape=[*kernel(r)], " OPFORGE_WINDOW_PATTERNS(OPFORGE_UNLESS_AUTO_PAD)
#define OPFORGE_POOL_CLAUSES(rounds_up)                                      \
  "size(kernel_shape) >= 1, "                                                \
  OPFORGE_WINDOW_CLAUSES ", "                                                \
  OPFORGE_PADDING_KINDS ", "                                                 \
  "min(before, after) >= 0: 'the pads of a pool must not be negative', "     \
  "max(before, after) < extent: "                                            \
  "'the pads of a pool must be smaller than its window', "                   \
  "padded = size + (before + after), "                                       \
  "assume extent <= padded if not (same or " rounds_up "): "                 \
  "'the window must fit the padded input', "                                 \
  "room = padded - extent, "                                                 \
  "up = ceildiv(size + (before + min(after + stride - extent, 0)), stride) " \
  "if " rounds_up ", "                                                       \
  "places = (ceildiv(size, stride) if extent == kernel else _) if same "     \
  "else (up if is_explicit or up == room//stride + 1 else _) "               \
  "if " rounds_up " "                                                        \
  "else room//stride + 1 if stride == 1 or provably(extent <= padded) "      \
  "else max(room, 0)//stride - max(-room, 0)//stride + 1, "                  \
  "places >= 0: 'the window must fit the padded input'"

// clang-format on

#endif  // OPFORGE_OPS_PROTO_ONNX_EQUATION_PARTS_H_
