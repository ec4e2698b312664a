#include "shape_infer/costs/flop_counter.h"

#include <vector>

#include "graph/dims/dim_table.h"
#include "graph/status.h"
#include "shape_infer/costs.h"
#include "shape_infer/engine/passive_reasoner.h"

namespace opforge {
namespace {

// A clause may need the elements of an input, such as a cache's total length.
class KnownInputs final : public PassiveReasoner {
 public:
  KnownInputs(absl::Span<const Knowledge> inputs, DimTable& table)
      : PassiveReasoner(table), inputs_(inputs) {}

  const Knowledge& Input(int index) override { return inputs_[index]; }

 private:
  absl::Span<const Knowledge> inputs_;
};

}  // namespace

absl::Status CheckFlopsClause(const Op& op) {
  return op.flops.empty() ? absl::OkStatus() : ParseFlops(op).status();
}

absl::StatusOr<Dim> FlopCounter::Count(const Node& node) {
  if (!node.op().is_declared()) {
    return absl::UnimplementedError("the op is unknown");
  }
  if (node.op().flops == "0") return Dim(0);

  std::vector<Knowledge> known(node.num_inputs());
  std::vector<const ValueType*> inputs(node.num_inputs());
  std::vector<const Tensor*> constants(node.num_inputs());
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (node.input(i) == nullptr) continue;
    known[i] = inference_.KnowledgeOf(*node.input(i));
    inputs[i] = &node.input(i)->type();
    if (known[i].elements.has_value() && !known[i].symbolic) {
      constants[i] = &known[i].elements;
    }
  }
  std::vector<ValueType> outputs;
  for (const Value* output : node.outputs()) {
    outputs.push_back(output != nullptr ? output->type() : ValueType());
  }
  KnownInputs reasoner(known, node.graph().dim_table());
  InferContext context(node, inputs, constants, absl::MakeSpan(outputs),
                       &reasoner);
  OPFORGE_ASSIGN_OR_RETURN(const Dim flops, Evaluate(context));
  if (!flops.is_unknown()) return node.graph().dim_table().Resolve(flops);
  return absl::UnimplementedError(
      flops == Dim::Overflow() ? "the count overflows" : "a shape is unknown");
}

absl::StatusOr<Dim> FlopCounter::Evaluate(InferContext& context) {
  const Op& op = context.node().op();
  if (op.flops.empty()) {
    // Only the count is wanted, as inference has checked the node.
    ApplyShapeRules(context).IgnoreError();
    if (context.flops() != Dim::Unknown()) return context.flops();
    return absl::UnimplementedError("the op has no FLOPS clause");
  }
  if (!equations_.contains(&op)) {
    absl::StatusOr<Equation> equation = ParseFlops(op);
    if (!equation.ok())
      return WithContext(op.QualifiedName(), equation.status());
    equations_.emplace(&op, *std::move(equation));
  }
  return CountFlops(equations_.at(&op), context);
}

}  // namespace opforge
