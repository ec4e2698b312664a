// Chooses the target of FunctionRow(). AVX2 and AVX-512 have files of their
// own, because clang passes a wide vector as SLEEF expects it only where the
// whole file is compiled for those instructions.

#include "op_impl/math/functions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/math/functions_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace opforge {
inline namespace kernels {
namespace HWY_NAMESPACE {
RowLoop FunctionRowHere(MathFunction function, DataType type);
}  // namespace HWY_NAMESPACE
}  // namespace kernels
}  // namespace opforge
#else
#include "op_impl/math/functions-inl.h"
#endif

#if HWY_ONCE
namespace opforge {
inline namespace kernels {

HWY_EXPORT(FunctionRowHere);

RowLoop FunctionRow(MathFunction function, DataType type) {
  return HWY_DYNAMIC_DISPATCH(FunctionRowHere)(function, type);
}

}  // namespace kernels
}  // namespace opforge
#endif  // HWY_ONCE
