#include "shape_infer/rules/operands.h"

namespace opforge {

absl::Status CheckRankAtLeast(const InferContext& context, int index,
                              int rank) {
  const Shape& shape = context.shape(index);
  if (!shape.has_rank() || shape.rank() >= rank) return absl::OkStatus();
  return Invalid(context.node().InputName(index), " must have rank ", rank,
                 " or more, but has rank ", shape.rank());
}

absl::Status CheckRankBetween(const InferContext& context, int index,
                              int lowest, int highest) {
  const Shape& shape = context.shape(index);
  if (!shape.has_rank() ||
      (shape.rank() >= lowest && shape.rank() <= highest)) {
    return absl::OkStatus();
  }
  return Invalid(context.node().InputName(index), " must have a rank from ",
                 lowest, " to ", highest, ", but has rank ", shape.rank());
}

Shape RequireShape(InferContext& context, int index, const Shape& expected,
                   const char* rule) {
  if (!context.has_input(index)) return expected;
  return context.Unify(expected, context.shape(index), rule);
}

void RequireOneOrEach(InferContext& context, int index, Dim count,
                      const char* rule) {
  if (!context.has_input(index)) return;
  context.RequireBroadcastsTo(context.shape(index), {count}, rule);
}

}  // namespace opforge
