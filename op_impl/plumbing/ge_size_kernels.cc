// Kernels of GraphEngine's ops that give sizes, as int32 or int64.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "graph/kernel.h"
#include "ops_proto/domains.h"

namespace opforge::ge_ops {
namespace {

absl::Status GiveSizes(KernelContext& context, int index,
                       absl::Span<const int64_t> sizes) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(index));
  if (output->dtype() == DT_INT64) {
    std::copy(sizes.begin(), sizes.end(), output->mutable_data<int64_t>());
    return absl::OkStatus();
  }
  auto* next = output->mutable_data<int32_t>();
  for (const int64_t size : sizes) {
    if (!std::in_range<int32_t>(size)) {
      return Invalid("the size ", size, " does not fit in int32");
    }
    *next++ = static_cast<int32_t>(size);
  }
  return absl::OkStatus();
}

absl::Status GiveEachShape(KernelContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    OPFORGE_RETURN_IF_ERROR(GiveSizes(context, i, context.input(i).dims()));
  }
  return absl::OkStatus();
}

absl::Status GiveJoinedShapes(KernelContext& context) {
  Sizes joined;
  for (int i = 0; i < context.num_inputs(); ++i) {
    const absl::Span<const int64_t> dims = context.input(i).dims();
    joined.insert(joined.end(), dims.begin(), dims.end());
  }
  return GiveSizes(context, 0, joined);
}

absl::Status GiveRank(KernelContext& context) {
  return GiveSizes(context, 0, {context.input(0).rank()});
}

absl::Status GiveElementCount(KernelContext& context) {
  return GiveSizes(context, 0, {context.input(0).num_elements()});
}

}  // namespace

REG_KERNEL(Shape, Kernel("describe", GiveEachShape));
REG_KERNEL(ShapeN, Kernel("describe", GiveEachShape));
REG_KERNEL(GetShape, Kernel("describe", GiveJoinedShapes));
REG_KERNEL(Rank, Kernel("describe", GiveRank));
REG_KERNEL(Size, Kernel("describe", GiveElementCount));

}  // namespace opforge::ge_ops
