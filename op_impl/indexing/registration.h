#ifndef OPFORGE_OP_IMPL_INDEXING_REGISTRATION_H_
#define OPFORGE_OP_IMPL_INDEXING_REGISTRATION_H_

// What the kernels of every indexing op have in common.

#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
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

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_REGISTRATION_H_
