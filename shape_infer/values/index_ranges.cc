// Checks indices that inference knows, where the data is too large to follow.
// This is how a table of 512 positions gives the condition seq <= 512.

#include <utility>
#include <vector>

#include "graph/dims/alternatives.h"
#include "graph/dims/dim_expr.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/rules/operands.h"
#include "shape_infer/values/extremes.h"

namespace opforge::onnx {
namespace {

constexpr char kIndexRule[] = "every index must be within its dim";

// Whether a condition on `index` can come to bear on the inputs' sizes. Besides
// those, it may mention a loop's counter, which the loop's rule replaces.
bool IsWorthChecking(Dim index) {
  bool is_worth = !index.is_unknown();
  ForEachSymbol(index, [&](const DimExpr& symbol) {
    is_worth &=
        !symbol.invented || (symbol.loop_depth > 0 && symbol.nature.lower == 0);
  });
  return is_worth;
}

// The extremes of the indices say nothing where that input is empty.
void RequireWithin(InferContext& context, std::pair<Dim, Dim> extremes,
                   Dim size, int indices = 1) {
  const auto [least, greatest] = extremes;
  if (least.is_unknown() && greatest.is_unknown()) return;
  const Dim chance = ChanceOfElements(context, context.shape(indices));
  if (IsWorthChecking(greatest)) {
    context.Require(WherePositive(chance, Less(greatest, size)), kIndexRule);
  }
  if (IsWorthChecking(least)) {
    context.Require(WherePositive(chance, LessEqual(-size, least)), kIndexRule);
  }
}

absl::Status CheckAxisIndices(InferContext& context) {
  const Shape& data = context.shape(0);
  if (!data.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis, NormalizeAxis(context.attr("axis").AsInt(), data.rank()));
  RequireWithin(context, ExtremesOf(context.reasoner()->Input(1)), data[axis]);
  return absl::OkStatus();
}

absl::Status CheckTupleIndices(InferContext& context) {
  const Shape& data = context.shape("data");
  const Shape& indices = context.shape("indices");
  if (!data.has_rank() || !indices.has_rank() ||
      !indices.dims().back().is_constant()) {
    return absl::OkStatus();
  }
  // Listed elements are checked one by one, as some may be unknown.
  std::vector<std::pair<Dim, Dim>> coordinates;
  if (const auto elements = context.reasoner()->Elements(1, false)) {
    for (const Dim index : *elements) coordinates.emplace_back(index, index);
  } else {
    coordinates = ColumnExtremesOf(context.reasoner()->Input(1));
  }
  const int64_t first = context.node().attr_or_empty("batch_dims").AsInt();
  const int64_t depth = indices.dims().back().value();
  for (int64_t i = 0; i < std::ssize(coordinates); ++i) {
    RequireWithin(context, coordinates[i],
                  data[static_cast<int>(first + i % depth)]);
  }
  return absl::OkStatus();
}

// Checks the ids that pick rows of a table, if the node has both.
void CheckRows(InferContext& context, PortName ids, PortName table) {
  if (!context.has_input(ids) || !context.has_input(table)) return;
  const int index = context.node().InputIndex(ids);
  RequireWithin(context, ExtremesOf(context.reasoner()->Input(index)),
                DimAt(context.shape(table), 0), index);
}

absl::Status CheckEmbeddedIds(InferContext& context) {
  CheckRows(context, "position_ids", "position_embedding");
  CheckRows(context, "segment_ids", "segment_embedding");
  return absl::OkStatus();
}

absl::Status CheckRotatedPositions(InferContext& context) {
  CheckRows(context, "position_ids", "cos_cache");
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

namespace opforge::microsoft {
REG_VALUE_RULE(GatherND, onnx::CheckTupleIndices);
REG_VALUE_RULE(EmbedLayerNormalization, onnx::CheckEmbeddedIds);
REG_VALUE_RULE(RotaryEmbedding, onnx::CheckRotatedPositions);
REG_VALUE_RULE(MRotaryEmbedding, onnx::CheckRotatedPositions);
}  // namespace opforge::microsoft
