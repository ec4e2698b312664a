// Unique, with which embedding_lookup_sparse reads each row only once.

#include <cstdint>
#include <limits>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/kernel.h"
#include "op_impl/common/elements.h"
#include "ops_proto/tensorflow/domain.h"

namespace opforge::tensorflow_ops {
namespace {

absl::Status RunUnique(KernelContext& context) {
  const Tensor& x = context.input("x");
  if (context.output_type("idx").dtype == DT_INT32 &&
      x.num_elements() > std::numeric_limits<int32_t>::max()) {
    return Invalid("x has too many elements for an out_idx of int32");
  }
  OPFORGE_ASSIGN_OR_RETURN(Tensor * idx, context.Allocate("idx"));
  HashMap<int64_t, int64_t> positions;
  std::vector<int64_t> distinct;
  for (int64_t i = 0; i < x.num_elements(); ++i) {
    const auto [entry, is_new] =
        positions.try_emplace(x.IntAt(i), std::ssize(distinct));
    if (is_new) distinct.push_back(entry->first);
    SetInt(*idx, i, entry->second);
  }
  OPFORGE_ASSIGN_OR_RETURN(Tensor * y,
                           context.Allocate("y", {std::ssize(distinct)}));
  for (int64_t i = 0; i < y->num_elements(); ++i) SetInt(*y, i, distinct[i]);
  return absl::OkStatus();
}

}  // namespace

REG_KERNEL(Unique, Kernel("hash", RunUnique));

}  // namespace opforge::tensorflow_ops
