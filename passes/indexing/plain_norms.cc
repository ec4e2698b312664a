// Squares and norms become products and sums, which a chain keeps in registers.
// The kernels compute them in these same steps, so no bit changes.

#include "passes/arguments.h"
#include "passes/indexing/patterns.h"
#include "passes/indexing_passes.h"

namespace opforge {
namespace {

// On narrower rows, one node that does it all is quicker.
constexpr int64_t kLeastWidth = 32;

void ReplaceSquare(Node& power, Rewriter& rewriter) {
  const Tensor* exponent = MatchConstant(power.input("Y"));
  Value* base = power.input("X");
  if (exponent != nullptr && exponent->num_elements() == 1 &&
      exponent->rank() <= base->type().shape.rank() &&
      exponent->DoubleAt(0) == 2) {
    ReplaceUnderItsName(power, rewriter.Add("Mul", {base, base}), rewriter);
  }
}

void ReplaceNorm(Node& norm, Rewriter& rewriter) {
  if (!ReducesLastAxisAlone(norm)) return;
  Value* data = norm.input("data");
  Value* terms = IsOp(&norm, "ReduceL1") ? rewriter.Add("Abs", {data})
                                         : rewriter.Add("Mul", {data, data});
  Value* result = rewriter.Add("ReduceSum", {terms, rewriter.AddIntegers({-1})},
                               {{"keepdims", norm.attr("keepdims")}});
  if (IsOp(&norm, "ReduceL2")) result = rewriter.Add("Sqrt", {result});
  ReplaceUnderItsName(norm, result, rewriter);
}

void WritePlainly(Node& node, Rewriter& rewriter) {
  const ValueType& type = node.input(0)->type();
  // ReduceSum has taken its axes as an input since this version.
  if (node.op().version < 13 || type.dtype != DT_FLOAT ||
      type.shape.rank() < 2 ||
      !Holds(LessEqual(kLeastWidth, type.shape.dims().back()))) {
    return;
  }
  if (IsOp(&node, "Pow")) return ReplaceSquare(node, rewriter);
  // Only a distance is sure to have a chain that takes the extra node.
  if (MatchFusable(node.input(0), "Sub") != nullptr)
    ReplaceNorm(node, rewriter);
}

}  // namespace

Pass PlainNormsPass() {
  return {"plain-norms",
          {"Pow", "ReduceL1", "ReduceL2", "ReduceSumSquare"},
          WritePlainly};
}

}  // namespace opforge
