#include "shape_infer/rules/subgraphs.h"

#include "graph/dims/alternatives.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/implication.h"
#include "graph/evaluation/narrow_types.h"

namespace opforge::onnx {

Rule WithReasoner(absl::Status (*rule)(InferContext&, Reasoner&)) {
  return [rule](InferContext& context) {
    return context.reasoner() != nullptr ? rule(context, *context.reasoner())
                                         : absl::OkStatus();
  };
}

absl::Status CheckOutputCount(const Graph& graph, int expected) {
  if (static_cast<int>(graph.outputs().size()) == expected)
    return absl::OkStatus();
  return Invalid("its subgraph '", graph.name(), "' has ",
                 graph.outputs().size(), " output(s), but must have ",
                 expected);
}

bool HoldsGiven(Reasoner& reasoner, const Condition& premise,
                const Condition& conclusion) {
  const Supposition supposed(reasoner.dim_table(), {premise});
  return supposed.is_refuted() || Holds(conclusion);
}

void RequireWhereRun(InferContext& context, Dim chance, const Needs& needs) {
  const auto is_hidden = [](Dim dim) {
    return dim.is_unknown() || IsInvented(dim);
  };
  const Condition runs = LessEqual(1, chance);
  for (const auto& [condition, rule] : needs) {
    if (is_hidden(condition.left) || is_hidden(condition.right)) continue;
    if (IsRangeRule(rule)) {
      // The subgraph's shapes rest on this, even if only the data selects it.
      if (Prove(condition) != Truth::kNo) context.Require(condition, rule);
      continue;
    }
    if (is_hidden(chance) || Prove(runs) == Truth::kNo) continue;
    // A branch often needs just what selects it: it squeezes a dim if it is 1.
    if (HoldsGiven(*context.reasoner(), runs, condition)) continue;
    context.Require(WherePositive(chance, condition), rule);
  }
}

}  // namespace opforge::onnx
