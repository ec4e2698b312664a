#include "onnxruntime/op_kinds.h"

#include <initializer_list>

#include "absl/algorithm/container.h"
#include "graph/row_rule.h"
#include "onnxruntime/repeats.h"
#include "passes/match.h"

namespace opforge::ort {
namespace {

// A constant list of at most this many indices only rearranges its data.
constexpr int64_t kMaxPicks = 64;

bool IsAnyOf(const Node& node, std::initializer_list<absl::string_view> ops) {
  return absl::c_linear_search(ops, node.op().name);
}

bool IsReadBy(const Value* value, absl::string_view op) {
  return value != nullptr && absl::c_any_of(value->uses(), [&](const Use& use) {
           return IsOp(use.node, op);
         });
}

bool CombinesOrRepeats(const Node& node) {
  if (IsCombiningScatter(node)) return true;
  if (!IsAnyOf(node, {"GatherElements", "ScatterElements"})) return false;
  const Value& indices = *node.input("indices");
  const int64_t axis = node.attr("axis").AsInt();
  return axis != -1 && axis != indices.type().shape.rank() - 1 &&
         RepeatsAlongRows(indices);
}

bool IndexesOrReducesSlices(const Node& node) {
  return IsLookup(node) || IsScatter(node) ||
         (IsReduction(node) &&
          MatchProducer(node.input(0), "Slice") != nullptr);
}

bool IsDenseProduct(const Node& node) {
  return IsProduct(node) &&
         !(IsFixed(node.input("B")) &&
           node.input("B")->type().shape.rank() <= 2 && WorksByRows(node));
}

}  // namespace

bool AnyWithin(const Node& node, absl::FunctionRef<bool(const Node&)> test) {
  return test(node) ||
         absl::c_any_of(node.subgraphs(), [&](const Node::Subgraph& subgraph) {
           return absl::c_any_of(
               subgraph.graph->nodes(),
               [&](const auto& inner) { return AnyWithin(*inner, test); });
         });
}

bool IsLookup(const Node& node) {
  if (!IsAnyOf(node, {"Gather", "GatherND", "GatherElements"})) return false;
  const Value* indices = node.input("indices");
  const Dim count = indices->type().shape.NumElements();
  return !count.is_constant() ||
         count.value() > (IsFixed(indices) ? kMaxPicks : 1);
}

bool IsScatter(const Node& node) {
  return IsAnyOf(node, {"ScatterElements", "ScatterND", "Scatter"});
}

bool IsCombiningScatter(const Node& node) {
  const AttrValue& reduction = node.attr_or_empty("reduction");
  return IsScatter(node) && reduction.has_value() &&
         reduction.AsString() != "none";
}

bool IsReduction(const Node& node) {
  return node.op().name.starts_with("Reduce");
}

bool IsMeasure(const Node& node) { return IsAnyOf(node, {"Shape", "Size"}); }

bool IsProduct(const Node& node) { return IsAnyOf(node, {"MatMul", "Gemm"}); }

bool WorksByRows(const Node& node) {
  return node.op().traits.elementwise || RowUseOf(node).ok();
}

bool IsFasterAlone(const Node& node) {
  return AnyWithin(node, CombinesOrRepeats) ||
         (IsOp(&node, "Loop") && AnyWithin(node, IndexesOrReducesSlices));
}

bool IsDense(const Node& node) { return AnyWithin(node, IsDenseProduct); }

bool IsFusedByHost(const Node& node) {
  if (IsOp(&node, "Tanh")) return IsReadBy(node.output(), "Add");
  // The variance of a normalization, to which a small number is added.
  if (IsOp(&node, "ReduceMean")) {
    return MatchProducer(node.input(0), "Pow") != nullptr &&
           IsReadBy(node.output(), "Add");
  }
  return IsAnyOf(node,
                 {"LayerNormalization", "RMSNormalization", "Gelu", "Erf"});
}

}  // namespace opforge::ort
