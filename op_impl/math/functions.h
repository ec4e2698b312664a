#ifndef OPFORGE_OP_IMPL_MATH_FUNCTIONS_H_
#define OPFORGE_OP_IMPL_MATH_FUNCTIONS_H_

// The mathematical functions that kernels are built from. Each result depends
// on its own arguments alone, and not on their neighbours or their position.

#include <cstdint>

#include "graph/tensors/data_type.h"
#include "op_impl/common/element_loop.h"

namespace opforge {
inline namespace kernels {

// kPow takes two inputs. kLog1p is for arguments below 1e38.
enum class MathFunction : uint8_t {
  kCos,
  kErf,
  kErfc,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kPow,
  kSin,
  kTanh,
};

// Roughly how many times as long as a copy one of them takes.
inline constexpr int kFunctionCost = 8;

// For float or double.
RowLoop FunctionRow(MathFunction function, DataType type);

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_MATH_FUNCTIONS_H_
