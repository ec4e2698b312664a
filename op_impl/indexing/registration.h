#ifndef OPFORGE_OP_IMPL_INDEXING_REGISTRATION_H_
#define OPFORGE_OP_IMPL_INDEXING_REGISTRATION_H_

// What the kernels of every indexing op have in common.

#include <utility>

#include "graph/kernel.h"
#include "op_impl/indexing/lookups.h"

namespace opforge::indexing {

inline Kernel Tuned(Kernel::Function run) { return {"tuned", std::move(run)}; }

inline Kernel Reference(Kernel::Function run) {
  return Kernel("reference", std::move(run))
      .Priority(Kernel::kReferencePriority);
}

// From the attributes that every gather and scatter of the ge domain has.
inline IndexPolicy GePolicy(const KernelContext& context) {
  return {
      .wraps = context.attr("negative_index_support").AsBool(),
      .ignores_bad = context.attr("bad_indices_policy").AsString() == "IGNORE"};
}

// Output 0, which is input 0 itself where that may be overwritten.
inline absl::StatusOr<Tensor*> ReuseOrAllocate(KernelContext& context) {
  if (Tensor* reused = context.ReuseInput(0, 0)) return reused;
  return context.Allocate(0);
}

// The shape rule has checked its range.
inline int WrapAxis(int64_t axis, int rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_REGISTRATION_H_
