// Removes nodes that give one of their inputs back, bit for bit.

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "passes/arguments.h"
#include "passes/builtin.h"

namespace opforge {
namespace {

// Gives the input that the node's first output equals, or null.
using PassThrough = Value* (*)(const Node&);

Value* IfSameShape(const Node& node, Value* input) {
  return SameShape(input->type().shape, node.output()->type().shape) ? input
                                                                     : nullptr;
}

// Whether it is a small constant whose elements are all `number`. For floats,
// the sign of a zero counts.
bool IsFilledWith(const Value* value, double number) {
  const Tensor* tensor = MatchConstant(value);
  if (tensor == nullptr || tensor->num_elements() > kMaxTrackedElements)
    return false;
  const bool is_float = IsFloating(tensor->dtype());
  if (!is_float && !IsInteger(tensor->dtype()) && tensor->dtype() != DT_BOOL)
    return false;
  for (int64_t i = 0; i < tensor->num_elements(); ++i) {
    const double element = tensor->DoubleAt(i);
    if (element != number ||
        (is_float && std::signbit(element) != std::signbit(number)))
      return false;
  }
  return true;
}

// Several floats are a layer's weights, even if each is 1. Runtimes need them
// to recognize the layer and fuse it, as with a normalization's scale.
bool IsUnit(const Value* operand, double unit) {
  const ValueType& type = operand->type();
  return IsFilledWith(operand, unit) &&
         (!IsFloating(type.dtype) || type.shape.NumElements() == 1);
}

// The operand that a binary op leaves as it is, because the other is `unit`.
Value* WithUnit(const Node& node, double unit) {
  Value* left = node.input("A");
  Value* right = node.input("B");
  if (IsUnit(right, unit) && IfSameShape(node, left) != nullptr) {
    return left;
  }
  return node.op().traits.commutative && IsUnit(left, unit)
             ? IfSameShape(node, right)
             : nullptr;
}

Value* Always(const Node& node) { return node.input(0); }
Value* KeepsShape(const Node& node) { return IfSameShape(node, node.input(0)); }
Value* HasOneInput(const Node& node) {
  return node.num_inputs() == 1 ? node.input(0) : nullptr;
}
Value* HasOnePart(const Node& node) {
  return node.num_outputs() == 1 ? KeepsShape(node) : nullptr;
}
// Adding +0.0 would turn -0.0 into +0.0.
Value* AddsNothing(const Node& node) { return WithUnit(node, -0.0); }
Value* HasZeroOperand(const Node& node) { return WithUnit(node, 0); }
Value* HasUnitFactor(const Node& node) { return WithUnit(node, 1); }

Value* KeepsType(const Node& node) {
  const ValueType& from = node.input(0)->type();
  return from.has_dtype() && from.dtype == node.output()->type().dtype
             ? node.input(0)
             : nullptr;
}

Value* UndoesItself(const Node& node) {
  const Node* inner = MatchProducer(node.input(0), node.op().name);
  return inner != nullptr ? inner->input(0) : nullptr;
}

Value* AlwaysPicksOne(const Node& where) {
  const Value* condition = where.input("condition");
  if (IsFilledWith(condition, 1)) return IfSameShape(where, where.input("X"));
  if (IsFilledWith(condition, 0)) return IfSameShape(where, where.input("Y"));
  return nullptr;
}

Value* DropsNothing(const Node& dropout) {
  // The versions that have `is_test` train unless it is set.
  const AttrValue& is_test = dropout.attr("is_test");
  const Value* training = dropout.input("training_mode");
  const bool may_train = (is_test.has_value() && !is_test.AsBool()) ||
                         (training != nullptr && !IsFilledWith(training, 0));
  return may_train || IsUsed(dropout.output("mask")) ? nullptr
                                                     : dropout.input("data");
}

Value* KeepsOrder(const Node& transpose) {
  const std::optional<Sizes> perm = PermutationOf(transpose);
  return perm && std::is_sorted(perm->begin(), perm->end()) ? transpose.input(0)
                                                            : nullptr;
}

Value* TakesAll(const Node& slice) {
  const std::optional<SliceAxes> sliced = SliceAxes::Of(slice);
  const bool is_forward =
      sliced && std::all_of(sliced->steps.begin(), sliced->steps.end(),
                            [](int64_t step) { return step > 0; });
  return is_forward ? KeepsShape(slice) : nullptr;
}

// The shape does not tell: pads of 1 and -1 shift the data.
Value* PadsNothing(const Node& pad) {
  const std::optional<Sizes> pads = ConstantList(pad, "pads");
  return pads && std::all_of(pads->begin(), pads->end(),
                             [](int64_t count) { return count == 0; })
             ? pad.input(0)
             : nullptr;
}

// If one input has the shape of the result, the others are empty.
Value* JoinsNothing(const Node& concat) {
  for (Value* input : concat.inputs()) {
    if (IfSameShape(concat, input) != nullptr) return input;
  }
  return HasOneInput(concat);
}

const std::unordered_map<std::string, PassThrough>& PassThroughs() {
  static const auto* const table =
      new std::unordered_map<std::string, PassThrough>{
          {"Add", AddsNothing},      {"And", HasUnitFactor},
          {"Cast", KeepsType},       {"CastLike", KeepsType},
          {"Concat", JoinsNothing},  {"Div", HasUnitFactor},
          {"Dropout", DropsNothing}, {"Expand", KeepsShape},
          {"Flatten", KeepsShape},   {"Identity", Always},
          {"Max", HasOneInput},      {"Min", HasOneInput},
          {"Mul", HasUnitFactor},    {"Neg", UndoesItself},
          {"Not", UndoesItself},     {"Or", HasZeroOperand},
          {"Pad", PadsNothing},      {"Reshape", KeepsShape},
          {"Slice", TakesAll},       {"Split", HasOnePart},
          {"Squeeze", KeepsShape},   {"Sub", HasZeroOperand},
          {"Sum", HasOneInput},      {"Tile", KeepsShape},
          {"Transpose", KeepsOrder}, {"Where", AlwaysPicksOne},
          {"Xor", HasZeroOperand}};
  return *table;
}

void RemoveNoOp(Node& node, Rewriter& rewriter) {
  if (node.output() == nullptr) return;
  Value* input = PassThroughs().at(node.op().name)(node);
  if (input != nullptr) rewriter.Replace(node, input);
}

}  // namespace

Pass RemoveNoOpsPass() {
  Pass pass = {"remove-no-ops", {}, RemoveNoOp};
  for (const auto& entry : PassThroughs()) pass.ops.push_back(entry.first);
  return pass;
}

}  // namespace opforge
