#ifndef OPFORGE_OPS_PROTO_ONNX_AXES_H_
#define OPFORGE_OPS_PROTO_ONNX_AXES_H_

// What the axis and bound arguments of ONNX ops mean, for their shape rules,
// value rules and kernels alike.

#include <bitset>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/dims/dim.h"
#include "graph/ir/node.h"
#include "graph/tensors/shape.h"

namespace opforge::onnx {

using AxisList = absl::InlinedVector<int, 6>;
using AxisSet = std::bitset<kMaxRank>;

// Each from [-rank, rank) to [0, rank). Fails on one that is out of range or
// repeated.
absl::StatusOr<AxisList> NormalizeAxes(absl::Span<const int64_t> axes,
                                       int rank);
absl::StatusOr<AxisSet> AxisSetOf(absl::Span<const int64_t> axes, int rank);

// The dims that a Reduce node folds. `axes` is empty if it was given none.
absl::StatusOr<AxisSet> ReducedAxes(const Node& node,
                                    absl::Span<const int64_t> axes, int rank);

// The dims that a Shape node lists: from `begin` up to `end`, which is no less.
struct AxisRange {
  int begin;
  int end;
};
AxisRange ShapeRange(const Node& node, int rank);

// How many elements `start:end:step` takes from a dim of `size`. Unknown if the
// sign of `step` is, or that of a bound that only a run can tell.
Dim SliceLength(Dim size, Dim start, Dim end, Dim step);
// The position of the first of them, where there is one.
int64_t SliceStart(int64_t size, int64_t start);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_AXES_H_
