// Checks indices that inference knows, where the data is too large to follow.
// This is how a table of 512 positions gives the condition seq <= 512.

#include <algorithm>

#include "graph/dims/dim_expr.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/rules/list_argument.h"

namespace opforge::onnx {
namespace {

constexpr char kIndexRule[] = "every index must be within its dim";

void RequireWithin(InferContext& context, Dim least, Dim greatest, Dim size) {
  if (!IsInvented(greatest)) context.Require(Less(greatest, size), kIndexRule);
  if (!IsInvented(least)) context.Require(LessEqual(-size, least), kIndexRule);
}

// Where the indices may well be empty, their extremes say nothing.
bool MayBeEmpty(const InferContext& context, const Shape& shape) {
  const bool exact = !MayRuleOutZero(context);
  return !shape.has_rank() ||
         std::any_of(shape.dims().begin(), shape.dims().end(), [&](Dim dim) {
           return dim == 0 || IsInvented(dim) ||
                  (exact && !Holds(LessEqual(1, dim)));
         });
}

absl::Status CheckAxisIndices(InferContext& context) {
  const Shape& data = context.shape(0);
  if (!data.has_rank() || MayBeEmpty(context, context.shape(1)))
    return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis, NormalizeAxis(context.attr("axis").AsInt(), data.rank()));
  const auto [least, greatest] = ExtremesOf(context.reasoner()->Input(1));
  RequireWithin(context, least, greatest, data[axis]);
  return absl::OkStatus();
}

absl::Status CheckTupleIndices(InferContext& context) {
  const Shape& data = context.shape(0);
  const Shape& indices = context.shape(1);
  if (!data.has_rank() || MayBeEmpty(context, indices) ||
      !indices.dims().back().is_constant()) {
    return absl::OkStatus();
  }
  const auto first = static_cast<int>(context.attr("batch_dims").AsInt());
  const int64_t depth = indices.dims().back().value();
  if (const std::optional<Dims> elements =
          context.reasoner()->Elements(1, false)) {
    for (size_t i = 0; i < elements->size(); ++i) {
      RequireWithin(context, (*elements)[i], (*elements)[i],
                    data[first + static_cast<int>(i % depth)]);
    }
  } else if (depth == 1) {
    const auto [least, greatest] = ExtremesOf(context.reasoner()->Input(1));
    RequireWithin(context, least, greatest, data[first]);
  }
  return absl::OkStatus();
}

REG_VALUE_RULE(Gather, CheckAxisIndices);
REG_VALUE_RULE(GatherElements, CheckAxisIndices);
REG_VALUE_RULE(Scatter, CheckAxisIndices);
REG_VALUE_RULE(ScatterElements, CheckAxisIndices);
REG_VALUE_RULE(GatherND, CheckTupleIndices);
REG_VALUE_RULE(ScatterND, CheckTupleIndices);

}  // namespace
}  // namespace opforge::onnx
