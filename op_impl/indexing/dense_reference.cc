// The plain gather and scatter: one lookup at a time, on one thread.

#include <cstdint>
#include <string>

#include "graph/status.h"
#include "op_impl/common/elements.h"
#include "op_impl/indexing/dense.h"

namespace opforge::indexing {
namespace {

void UpdateSlice(const ScatterOperands& operands, int64_t from, int64_t to,
                 int64_t size) {
  const Tensor& updates = operands.updates;
  Tensor& output = operands.output;
  if (operands.reduction == Reduction::kNone) {
    return CopyElements(updates, from, output, to, size);
  }
  if (output.dtype() == DT_STRING) {
    for (int64_t i = 0; i < size; ++i) {
      output.mutable_data<std::string>()[to + i] +=
          updates.data<std::string>()[from + i];
    }
    return;
  }
  VisitArithmetic(output.dtype(), [&]<typename T>(T) {
    for (int64_t i = 0; i < size; ++i) {
      T& old = output.mutable_data<T>()[to + i];
      old = Combine(operands.reduction, old, updates.data<T>()[from + i]);
    }
  });
}

}  // namespace

absl::Status ReferenceGather(const Lookups& lookups, const Tensor& data,
                             Tensor& output) {
  OPFORGE_RETURN_IF_ERROR(CheckIndices(lookups));
  const int64_t size = lookups.slice_size;
  for (int64_t i = 0; size > 0 && i < lookups.count; ++i) {
    const int64_t slice = SliceOf(lookups, i);
    if (slice == kNoSlice) {
      ClearElements(output, i * size, size);
    } else {
      CopyElements(data, slice * size, output, i * size, size);
    }
  }
  return absl::OkStatus();
}

absl::Status ReferenceScatter(const Lookups& lookups,
                              const ScatterOperands& operands) {
  OPFORGE_RETURN_IF_ERROR(CheckIndices(lookups));
  Tensor& output = operands.output;
  if (operands.data == nullptr) {
    ClearElements(output, 0, output.num_elements());
  } else if (!operands.in_place()) {
    CopyElements(*operands.data, 0, output, 0, output.num_elements());
  }
  const int64_t size = lookups.slice_size;
  for (int64_t i = 0; size > 0 && i < lookups.count; ++i) {
    const int64_t slice = SliceOf(lookups, i);
    if (slice != kNoSlice) UpdateSlice(operands, i * size, slice * size, size);
  }
  return absl::OkStatus();
}

}  // namespace opforge::indexing
