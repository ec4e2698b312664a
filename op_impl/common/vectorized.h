#ifndef OPFORGE_OP_IMPL_COMMON_VECTORIZED_H_
#define OPFORGE_OP_IMPL_COMMON_VECTORIZED_H_

// Plain loops that the compiler vectorizes once for each SIMD target.
// A file that has SIMD code of its own, a *_simd.cc, cannot include this one.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/common/vectorized-inl.h"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "op_impl/common/vectorized-inl.h"

// Before a loop whose output is apart from its inputs, or exactly one of them.
// It spares g++ a test for overlap, and a second copy of the loop.
#if defined(__GNUC__) && !defined(__clang__)
#define OPFORGE_INDEPENDENT_TURNS _Pragma("GCC ivdep")
#else
#define OPFORGE_INDEPENDENT_TURNS
#endif

namespace opforge {
inline namespace kernels {

// The function `kLoop`, as compiled for the best SIMD target that this
// processor has. Ask in the prepare step, and keep the pointer.
template <auto kLoop>
decltype(kLoop) Vectorize() {
  // HWY_EXPORT makes such a table, but not for a template.
  static constexpr decltype(kLoop) kByTarget[] = {
      nullptr, HWY_CHOOSE_TARGET_LIST(ForTarget<kLoop>::Call),
      HWY_CHOOSE_FALLBACK(ForTarget<kLoop>::Call)};
  hwy::ChosenTarget& chosen = hwy::GetChosenTarget();
  if (!chosen.IsInitialized()) chosen.Update(hwy::SupportedTargets());
  return kByTarget[chosen.GetIndex()];
}

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_VECTORIZED_H_
