#include "runtime/chains/formulas.h"

#include <bit>
#include <cmath>
#include <limits>

#include "absl/algorithm/container.h"
#include "passes/match.h"

namespace opforge {
namespace {

using Writer = const FormulaWriter&;
using Terms = absl::Span<const int>;

int Unchanged(Writer /*add*/, Terms x) { return x[0]; }
int Squared(Writer add, Terms x) { return add(ChainOp::kMultiply, x[0], x[0]); }
int Magnitude(Writer add, Terms x) {
  constexpr auto kAllButSign = std::bit_cast<float>(0x7fffffff);
  return add(ChainOp::kAndBits, x[0], add.Float(kAllButSign));
}

ChainFormula Applying(ChainOp op) {
  return [op](Writer add, Terms x) { return add(op, x[0]); };
}

// Combines any number of inputs, from the left.
ChainFormula Folding(ChainOp op) {
  return [op](Writer add, Terms x) {
    return absl::c_accumulate(x.subspan(1), x[0], [&](int left, int right) {
      return add(op, left, right);
    });
  };
}

// A NaN on the left stays, and so does the left element on a tie.
ChainFormula Extreme(bool is_max) {
  return [is_max](Writer add, Terms x) {
    return absl::c_accumulate(x.subspan(1), x[0], [&](int left, int right) {
      const int chosen = add(ChainOp::kIfAtMost, is_max ? right : left,
                             is_max ? left : right, left, right);
      return add(ChainOp::kIfNan, left, left, left, chosen);
    });
  };
}

// The one element of a constant, or else a NaN.
double NumberIn(const Value* value) {
  const Tensor* tensor = MatchConstant(value);
  return tensor != nullptr && tensor->num_elements() == 1
             ? tensor->DoubleAt(0)
             : std::numeric_limits<double>::quiet_NaN();
}

// Clip has taken its bounds as inputs since version 11.
bool ClipsToInputs(const Node& node) {
  return IsOp(&node, "Clip") && node.op().version >= 11;
}

bool IsGiven(Terms x, size_t index) {
  return index < x.size() && x[index] != kNoValue;
}

ChainFormula IntegerFormula(const Node& node) {
  using enum ChainOp;
  if (IsOp(&node, "Add")) return Folding(kAddIntegers);
  if (IsOp(&node, "Sub")) return Folding(kSubtractIntegers);
  if (IsOp(&node, "Mul")) return Folding(kMultiplyIntegers);
  if (IsOp(&node, "Min")) return Folding(kMinOfIntegers);
  if (IsOp(&node, "Max")) return Folding(kMaxOfIntegers);
  if (!ClipsToInputs(node)) return nullptr;
  return [](Writer add, Terms x) {
    const int raised = IsGiven(x, 1) ? add(kMaxOfIntegers, x[0], x[1]) : x[0];
    return IsGiven(x, 2) ? add(kMinOfIntegers, raised, x[2]) : raised;
  };
}

// A missing bound is finite, so an infinity is clipped all the same.
ChainFormula FloatClipFormula(const Node& node) {
  for (const Value* bound : node.inputs().subspan(1)) {
    if (bound != nullptr && std::isnan(NumberIn(bound))) return nullptr;
  }
  return [](Writer add, Terms x) {
    constexpr float kGreatest = std::numeric_limits<float>::max();
    const int low = IsGiven(x, 1) ? x[1] : add.Float(-kGreatest);
    const int high = IsGiven(x, 2) ? x[2] : add.Float(kGreatest);
    return add(ChainOp::kLesserOf, high, add(ChainOp::kGreaterOf, low, x[0]));
  };
}

ChainFormula FloatFormula(const Node& node) {
  using enum ChainOp;
  if (IsOp(&node, "Add")) return Folding(kAdd);
  if (IsOp(&node, "Sub")) return Folding(kSubtract);
  if (IsOp(&node, "Mul")) return Folding(kMultiply);
  if (IsOp(&node, "Div")) return Folding(kDivide);
  if (IsOp(&node, "Min")) return Extreme(/*is_max=*/false);
  if (IsOp(&node, "Max")) return Extreme(/*is_max=*/true);
  if (IsOp(&node, "Sqrt")) return Applying(kSqrt);
  if (IsOp(&node, "Floor")) return Applying(kFloor);
  if (IsOp(&node, "Ceil")) return Applying(kCeil);
  if (IsOp(&node, "Abs")) return Magnitude;
  if (IsOp(&node, "Pow") && NumberIn(node.input(1)) == 2) return Squared;
  if (ClipsToInputs(node)) return FloatClipFormula(node);
  if (IsOp(&node, "Neg")) {
    return [](Writer add, Terms x) {
      return add(kXorBits, x[0], add.Float(-0.0F));
    };
  }
  if (IsOp(&node, "Relu")) {
    return
        [](Writer add, Terms x) { return add(kGreaterOf, add.Float(0), x[0]); };
  }
  if (!IsOp(&node, "LeakyRelu")) return nullptr;
  return [alpha = node.attr("alpha").AsFloat()](Writer add, Terms x) {
    const int scaled = add(kMultiply, add.Float(alpha), x[0]);
    return add(kIfLess, x[0], add.Float(0), scaled, x[0]);
  };
}

// An int32 is held as an int64.
ChainFormula CastFormula(DataType from, DataType to) {
  if (from == to || (from == DT_INT32 && to == DT_INT64)) return Unchanged;
  if (to == DT_FLOAT) return Applying(ChainOp::kToFloat);
  return to == DT_INT64 ? Applying(ChainOp::kTruncate) : nullptr;
}

}  // namespace

int FormulaWriter::Float(float number) const {
  return code_.Add(
      {.op = ChainOp::kArgumentToAllLanes,
       .lanes = lanes_,
       .argument = argument_for_(std::bit_cast<uint32_t>(number))});
}

int FormulaWriter::Integer(int64_t number) const {
  return code_.Add(
      {.op = ChainOp::kArgument, .argument = argument_for_(number)});
}

ChainFormula ElementwiseFormula(const Node& node) {
  const DataType type = node.output()->type().dtype;
  if (IsOp(&node, "Cast"))
    return CastFormula(node.input(0)->type().dtype, type);
  if (type == DT_FLOAT) return FloatFormula(node);
  return type == DT_INT64 ? IntegerFormula(node) : nullptr;
}

ChainFormula ScatterFormula(absl::string_view reduction) {
  if (reduction == "add") return Folding(ChainOp::kAdd);
  if (reduction == "mul") return Folding(ChainOp::kMultiply);
  if (reduction == "min") return Extreme(/*is_max=*/false);
  return reduction == "max" ? Extreme(/*is_max=*/true) : nullptr;
}

std::optional<SumFormulas> SumFormulasOf(const Node& node, int length) {
  if (IsOp(&node, "ReduceSum")) return {{Unchanged, Unchanged}};
  if (IsOp(&node, "ReduceL1")) return {{Magnitude, Unchanged}};
  if (IsOp(&node, "ReduceSumSquare")) return {{Squared, Unchanged}};
  if (IsOp(&node, "ReduceL2")) return {{Squared, Applying(ChainOp::kSqrt)}};
  if (!IsOp(&node, "ReduceMean")) return std::nullopt;
  return {{Unchanged, [length](Writer add, Terms x) {
             return add(ChainOp::kDivide, x[0],
                        add.Float(static_cast<float>(length)));
           }}};
}

}  // namespace opforge
