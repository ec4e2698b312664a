// The row rules of the built-in ops that are not elementwise.

#include <cstdint>
#include <optional>

#include "absl/algorithm/container.h"
#include "graph/dims/condition.h"
#include "graph/ir/value.h"
#include "graph/row_rule.h"
#include "ops_proto/domains.h"
#include "passes/match.h"

namespace opforge {
namespace {

using enum RowUse::Role;
using Cost = RowUse::Cost;

// Multiplying by larger weights costs less in one piece than block by block.
constexpr int64_t kMaxFusedWeights = int64_t{1} << 18;

const Shape& InputShape(const Node& node, int index) {
  return node.input(index)->type().shape;
}

bool IsFirstAxis(int64_t axis, int rank) { return axis == 0 || axis == -rank; }

absl::Status AcrossRows() { return Invalid("it works across the rows"); }

// The first input has the rows, and the others are the same for each.
absl::StatusOr<RowUse> UnlessAcross(bool across, Cost cost = Cost::kUsual) {
  if (across) return AcrossRows();
  return RowUse{{kRows}, cost};
}

absl::StatusOr<Sizes> ListedAxes(const Node& node) {
  const Tensor* axes = node.constant("axes");
  if (axes == nullptr && node.has_input("axes")) {
    return Invalid("its axes are not constant");
  }
  Sizes list;
  for (int64_t i = 0; axes != nullptr && i < axes->num_elements(); ++i) {
    list.push_back(axes->IntAt(i));
  }
  return list;
}

// With no axes listed, such an op may work on any.
absl::StatusOr<RowUse> AlongListedAxes(const Node& node, int rank, Cost cost) {
  OPFORGE_ASSIGN_OR_RETURN(const Sizes axes, ListedAxes(node));
  return UnlessAcross(
      axes.empty() ||
          absl::c_any_of(axes,
                         [&](int64_t axis) { return IsFirstAxis(axis, rank); }),
      cost);
}

absl::StatusOr<RowUse> AlongAxes(const Node& node) {
  return AlongListedAxes(node, InputShape(node, 0).rank(), Cost::kUsual);
}

absl::StatusOr<RowUse> AlongAxis(const Node& node) {
  return UnlessAcross(
      IsFirstAxis(node.attr("axis").AsInt(), InputShape(node, 0).rank()));
}

absl::StatusOr<RowUse> AllAlongAxis(const Node& node) {
  OPFORGE_ASSIGN_OR_RETURN(RowUse use, AlongAxis(node));
  use.roles.assign(node.num_inputs(), kRows);
  return use;
}

absl::StatusOr<RowUse> SqueezeRows(const Node& node) {
  return AlongListedAxes(node, InputShape(node, 0).rank(), Cost::kView);
}

absl::StatusOr<RowUse> UnsqueezeRows(const Node& node) {
  return AlongListedAxes(node, node.output()->type().shape.rank(), Cost::kView);
}

absl::StatusOr<RowUse> FlattenRows(const Node& node) {
  const int64_t axis = node.attr("axis").AsInt();
  return UnlessAcross(axis != 1 && axis != 1 - InputShape(node, 0).rank(),
                      Cost::kView);
}

// The first entry of a constant list, if there is one.
std::optional<int64_t> FirstEntry(const Value* list) {
  const Tensor* tensor = MatchConstant(list);
  if (tensor == nullptr || tensor->num_elements() == 0) return std::nullopt;
  return tensor->IntAt(0);
}

absl::StatusOr<RowUse> ReshapeRows(const Node& node) {
  const Shape& from = InputShape(node, 0);
  const Shape& to = node.output()->type().shape;
  if (node.input("shape") == nullptr || from.rank() == 0 || to.rank() == 0 ||
      !SameDim(from[0], to[0])) {
    return Invalid("it may change the number of rows");
  }
  const bool is_open = FirstEntry(node.input("shape")).value_or(1) <= 0;
  return RowUse{{kRows, is_open ? kWhole : kShape}, Cost::kView};
}

absl::StatusOr<RowUse> ExpandRows(const Node& node) {
  const int rank = node.output()->type().shape.rank();
  const Value* shape = node.input("shape");
  const Dim length = shape->type().shape.NumElements();
  if (!length.is_constant())
    return Invalid("the length of its shape is not known");
  const bool sets_rows = length == rank && FirstEntry(shape) != 1;
  return RowUse{
      {BroadcastRole(*node.input("input"), rank), sets_rows ? kShape : kWhole},
      Cost::kRepeatable};
}

absl::StatusOr<RowUse> FillRows(const Node& /*node*/) {
  return RowUse{{kShape}, Cost::kRepeatable};
}

absl::StatusOr<RowUse> TileRows(const Node& node) {
  return UnlessAcross(FirstEntry(node.input(1)) != 1, Cost::kRepeatable);
}

absl::StatusOr<RowUse> TransposeRows(const Node& node) {
  const std::vector<int64_t>& perm = node.attr("perm").AsListInt();
  return UnlessAcross(perm.empty() || perm[0] != 0);
}

absl::StatusOr<RowUse> CumSumRows(const Node& node) {
  return UnlessAcross(IsFirstAxis(FirstEntry(node.input("axis")).value_or(0),
                                  InputShape(node, 0).rank()));
}

absl::StatusOr<RowUse> LayerNormalizationRows(const Node& node) {
  OPFORGE_ASSIGN_OR_RETURN(RowUse use, AlongAxis(node));
  for (const Value* input : node.inputs().subspan(1)) {
    use.roles.push_back(
        input == nullptr ? kWhole
                         : BroadcastRole(*input, InputShape(node, 0).rank()));
  }
  return use;
}

// Training takes its statistics from the whole batch.
absl::StatusOr<RowUse> BatchNormalizationRows(const Node& node) {
  return UnlessAcross(node.num_outputs() > 1 || node.op().version < 7 ||
                      node.attr("training_mode").AsBool());
}

absl::Status RequireSmallWeights(const Value& weights) {
  const Dim size = weights.type().shape.NumElements();
  if (!IsFixed(&weights)) return Invalid("its second matrix is not constant");
  return size.is_constant() && size.value() <= kMaxFusedWeights
             ? absl::OkStatus()
             : Invalid("its second matrix is too large for the cache");
}

absl::StatusOr<RowUse> MatMulRows(const Node& node) {
  const int rank = node.output()->type().shape.rank();
  const Value& a = *node.input("A");
  const Value& b = *node.input("B");
  if (b.type().shape.rank() <= 2) {
    OPFORGE_RETURN_IF_ERROR(RequireSmallWeights(b));
    return UnlessAcross(a.type().shape.rank() < 2);
  }
  if (a.type().shape.rank() < 2) return AcrossRows();
  return RowUse{{BroadcastRole(a, rank), BroadcastRole(b, rank)}};
}

absl::StatusOr<RowUse> GemmRows(const Node& node) {
  if (node.attr("transA").AsBool()) return AcrossRows();
  OPFORGE_RETURN_IF_ERROR(RequireSmallWeights(*node.input("B")));
  const Value* bias = node.input("C");
  return RowUse{
      {kRows, kWhole, bias != nullptr ? BroadcastRole(*bias, 2) : kWhole}};
}

// The data and the indices are the first two inputs of every gather.
RowUse LooksUpRows() { return {{kWhole, kRows}, Cost::kRepeatable}; }

absl::StatusOr<RowUse> GatherRowsAlong(const Node& node, int64_t axis) {
  if (node.attr_or_empty("batch_dims").AsInt() != 0) {
    return Invalid("it has batch dims");
  }
  if (!IsFirstAxis(axis, InputShape(node, 0).rank())) return RowUse{{kRows}};
  if (InputShape(node, 1).rank() == 0) return Invalid("it picks a single row");
  return LooksUpRows();
}

absl::StatusOr<RowUse> GatherByRows(const Node& node) {
  return GatherRowsAlong(node, node.attr_or_empty("axis").AsInt());
}

absl::StatusOr<RowUse> GatherV2Rows(const Node& node) {
  const std::optional<int64_t> axis = FirstEntry(node.input("axis"));
  if (!axis) return Invalid("its axis is not constant");
  return GatherRowsAlong(node, *axis);
}

absl::StatusOr<RowUse> GatherNdRows(const Node& node) {
  if (InputShape(node, 1).rank() < 2) return Invalid("it has a single tuple");
  if (node.attr_or_empty("batch_dims").AsInt() == 0) return LooksUpRows();
  return RowUse{{kRows, kRows}};
}

absl::StatusOr<RowUse> GatherElementsRows(const Node& node) {
  return AllAlongAxis(node).value_or(LooksUpRows());
}

// The data, the indices and the updates are the inputs of every such scatter.
RowUse UpdatesRows() { return {{kTarget, kTargetIndex, kRows}}; }

absl::StatusOr<RowUse> ScatterNdRows(const Node& node) {
  const Shape& indices = InputShape(node, 1);
  if (indices.rank() != 2 || !Holds(LessEqual(1, indices[1]))) {
    return Invalid("its indices are not one tuple for each row");
  }
  return UpdatesRows();
}

absl::StatusOr<RowUse> ScatterElementsRows(const Node& node) {
  if (absl::StatusOr<RowUse> use = AllAlongAxis(node); use.ok()) return use;
  const Dims& indices = InputShape(node, 1).dims();
  if (Product(absl::MakeConstSpan(indices).subspan(1)) != 1) {
    return Invalid("each element of a row has an index of its own");
  }
  return UpdatesRows();
}

}  // namespace

namespace onnx {
REG_ROW_RULE(Gather, GatherByRows);
REG_ROW_RULE(GatherND, GatherNdRows);
REG_ROW_RULE(GatherElements, GatherElementsRows);
REG_ROW_RULE(ScatterND, ScatterNdRows);
REG_ROW_RULE(ScatterElements, ScatterElementsRows);

REG_ROW_RULE(Reshape, ReshapeRows);
REG_ROW_RULE(Flatten, FlattenRows);
REG_ROW_RULE(Squeeze, SqueezeRows);
REG_ROW_RULE(Unsqueeze, UnsqueezeRows);
REG_ROW_RULE(Expand, ExpandRows);
REG_ROW_RULE(ConstantOfShape, FillRows);
REG_ROW_RULE(Tile, TileRows);
REG_ROW_RULE(Transpose, TransposeRows);
REG_ROW_RULE(Concat, AllAlongAxis);
REG_ROW_RULE(Split, AlongAxis);
REG_ROW_RULE(Slice, AlongAxes);

REG_ROW_RULE(ReduceSum, AlongAxes);
REG_ROW_RULE(ReduceProd, AlongAxes);
REG_ROW_RULE(ReduceMin, AlongAxes);
REG_ROW_RULE(ReduceMax, AlongAxes);
REG_ROW_RULE(ReduceMean, AlongAxes);
REG_ROW_RULE(ReduceL1, AlongAxes);
REG_ROW_RULE(ReduceL2, AlongAxes);
REG_ROW_RULE(ReduceSumSquare, AlongAxes);
REG_ROW_RULE(ReduceLogSum, AlongAxes);
REG_ROW_RULE(ReduceLogSumExp, AlongAxes);
REG_ROW_RULE(ArgMin, AlongAxis);
REG_ROW_RULE(ArgMax, AlongAxis);
REG_ROW_RULE(TopK, AlongAxis);
REG_ROW_RULE(CumSum, CumSumRows);
REG_ROW_RULE(Softmax, AlongAxis);
REG_ROW_RULE(LogSoftmax, AlongAxis);
REG_ROW_RULE(LpNormalization, AlongAxis);
REG_ROW_RULE(LayerNormalization, LayerNormalizationRows);
REG_ROW_RULE(BatchNormalization, BatchNormalizationRows);

REG_ROW_RULE(MatMul, MatMulRows);
REG_ROW_RULE(Gemm, GemmRows);
}  // namespace onnx

namespace ge_ops {
REG_ROW_RULE(Gather, GatherByRows);
REG_ROW_RULE(GatherV2, GatherV2Rows);
REG_ROW_RULE(GatherNd, GatherNdRows);
REG_ROW_RULE(TensorScatterUpdate, ScatterNdRows);
REG_ROW_RULE(TensorScatterAdd, ScatterNdRows);
REG_ROW_RULE(TensorScatterSub, ScatterNdRows);
REG_ROW_RULE(TensorScatterMin, ScatterNdRows);
REG_ROW_RULE(TensorScatterMax, ScatterNdRows);
}  // namespace ge_ops

namespace paddle {
REG_ROW_RULE(gather_nd, GatherNdRows);
REG_ROW_RULE(scatter_nd_add, ScatterNdRows);
}  // namespace paddle

}  // namespace opforge
