#include "ops_proto/onnx/axes.h"

#include <algorithm>
#include <limits>

#include "graph/dims/condition.h"
#include "graph/dims/dim_expr.h"
#include "graph/infer_context.h"

namespace opforge::onnx {
namespace {

// No tensor has a dim this long. Exporters write bounds beyond it for "to the
// end", and arithmetic on those would overflow.
constexpr int64_t kBeyondAnyDim = int64_t{1} << 56;

bool IsFarAbove(Dim bound) {
  return bound.is_constant() && bound.value() >= kBeyondAnyDim;
}

bool IsFarBelow(Dim bound) {
  return bound.is_constant() && bound.value() <= -kBeyondAnyDim;
}

// A slice's bound counted from the front, and not yet clamped.
Dim FromFront(Dim bound, Dim size, bool forward) {
  if (IsFarAbove(bound) || bound == std::numeric_limits<int32_t>::max()) {
    return size;
  }
  if (IsFarBelow(bound)) return -1;
  const Truth negative = Prove(LessEqual(bound, -1));
  if (negative != Truth::kUnknown) {
    return negative == Truth::kYes ? bound + size : bound;
  }
  // Where size - 1 or size - 2 is negative, it clamps to 0 either way.
  if (forward && Holds(LessEqual(size - 2, bound))) return bound;
  if (bound.is_unknown() || IsInvented(bound)) return Dim::Unknown();
  return bound + size * Min(Max(-bound, 0), 1);
}

// From `start` to `end`, both clamped to [0, size], and below 0 if that is
// empty. A minimum of differences is shorter than a difference of clamps:
// x[-3:] is min(n, 3).
Dim ForwardExtent(Dim size, Dim start, Dim end) {
  const Dim from_zero = Min(end, size);
  if (start == 0) return from_zero;
  const Dim from_start = Min(end - start, size - start);
  return Holds(LessEqual(0, start)) ? from_start : Min(from_start, from_zero);
}

}  // namespace

absl::StatusOr<AxisList> NormalizeAxes(absl::Span<const int64_t> axes,
                                       int rank) {
  if (rank > kMaxRank) {
    return absl::ResourceExhaustedError(
        absl::StrCat("rank ", rank, " is above the limit of ", kMaxRank));
  }
  AxisList normalized;
  AxisSet seen;
  for (const int64_t given : axes) {
    OPFORGE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, rank));
    if (seen[axis]) {
      return Invalid("axis ", axis, " is repeated in ", SizesToString(axes));
    }
    seen[axis] = true;
    normalized.push_back(axis);
  }
  return normalized;
}

absl::StatusOr<AxisSet> AxisSetOf(absl::Span<const int64_t> axes, int rank) {
  OPFORGE_ASSIGN_OR_RETURN(const AxisList list, NormalizeAxes(axes, rank));
  AxisSet set;
  for (const int axis : list) set[axis] = true;
  return set;
}

absl::StatusOr<AxisSet> ReducedAxes(const Node& node,
                                    absl::Span<const int64_t> axes, int rank) {
  OPFORGE_ASSIGN_OR_RETURN(const AxisSet given, AxisSetOf(axes, rank));
  if (!axes.empty() || node.attr("noop_with_empty_axes").AsBool()) return given;
  return ~AxisSet() >> (kMaxRank - rank);
}

AxisRange ShapeRange(const Node& node, int rank) {
  const auto clamp = [rank](int64_t axis) {
    return static_cast<int>(
        std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
  };
  const int begin = clamp(node.attr("start").AsInt());
  const AttrValue& end = node.attr("end");
  return {begin, end.has_value() ? std::max(begin, clamp(end.AsInt())) : rank};
}

Dim SliceLength(Dim size, Dim start, Dim end, Dim step) {
  const bool forward = Holds(LessEqual(0, step));
  if (!forward && !Holds(LessEqual(step, 0))) return Dim::Unknown();
  const Dim first = FromFront(start, size, forward);
  const Dim stop = FromFront(end, size, forward);
  const Dim extent = Max(forward ? ForwardExtent(size, first, stop)
                                 : Min(Max(first, 0), size - 1) - Max(stop, -1),
                         0);
  if (step == 1 || step == -1) return extent;
  if (IsFarAbove(step) || IsFarBelow(step)) return Min(extent, 1);
  return CeilDiv(extent, forward ? step : -step);
}

int64_t SliceStart(int64_t size, int64_t start) {
  const Dim first = FromFront(std::max(start, -kBeyondAnyDim), size, true);
  return std::min(std::max<int64_t>(first.value(), 0), size - 1);
}

}  // namespace opforge::onnx
