// An operand that was expanded or filled out to a shape that the op would
// broadcast it to anyway is replaced with what it was made from.

#include "passes/indexing/patterns.h"
#include "passes/indexing_passes.h"

namespace opforge {
namespace {

// Whether the output keeps its shape if input `index` has `shape` instead.
bool KeepsOutputShape(const Node& node, int index, const Shape& shape) {
  const Shape& output = node.output()->type().shape;
  if (!output.has_rank() || !shape.has_rank() || shape.rank() > output.rank()) {
    return false;
  }
  for (int from_end = 1; from_end <= output.rank(); ++from_end) {
    bool is_given = false;
    for (int i = 0; i < node.num_inputs(); ++i) {
      const Shape& input = i == index ? shape : node.input(i)->type().shape;
      is_given |=
          input.rank() >= from_end && SameDim(input[input.rank() - from_end],
                                              output[output.rank() - from_end]);
    }
    if (!is_given) return false;
  }
  return true;
}

// A scalar with the one element that fills `value`, or null.
Value* FillerOf(Value* value, Rewriter& rewriter) {
  Value* source = BeforeBroadcasts(value);
  const Tensor* element = MatchConstant(source);
  if (const Node* fill = MatchProducer(source, "ConstantOfShape")) {
    const AttrValue& filler = fill->attr("value");
    element = filler.has_value() ? &filler.AsTensor() : nullptr;
  } else if (source == value) {
    return nullptr;
  }
  if (element == nullptr || element->num_elements() != 1) return nullptr;
  return rewriter.AddConstant(element->Part(0, {}));
}

void BroadcastImplicitly(Node& node, Rewriter& rewriter) {
  // Before this version, these ops did not all broadcast.
  if (node.op().version < 8) return;
  for (int i = 0; i < node.num_inputs(); ++i) {
    Value* smaller = nullptr;
    if (KeepsOutputShape(node, i, Shape::Scalar())) {
      smaller = FillerOf(node.input(i), rewriter);
    }
    const Node* expand = MatchProducer(node.input(i), "Expand");
    if (smaller == nullptr && expand != nullptr &&
        KeepsOutputShape(node, i, expand->input("input")->type().shape)) {
      smaller = expand->input("input");
    }
    if (smaller != nullptr) rewriter.SetInput(node, i, smaller);
  }
}

}  // namespace

Pass ImplicitBroadcastsPass() {
  return {"implicit-broadcasts",
          {"Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Where", "And",
           "Or", "Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"},
          BroadcastImplicitly};
}

}  // namespace opforge
