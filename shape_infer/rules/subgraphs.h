#ifndef OPFORGE_SHAPE_INFER_RULES_SUBGRAPHS_H_
#define OPFORGE_SHAPE_INFER_RULES_SUBGRAPHS_H_

// What the rules of branches and loops share.

#include <optional>
#include <vector>

#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "graph/ir.h"

namespace opforge::onnx {

using Visit = Reasoner::Visit;
using Needs = std::vector<Reasoner::Need>;
using Results = std::optional<std::vector<Knowledge>>;

// These rules need the inference engine. A Session has none, so there they do
// nothing, and a host's kernel for one of these ops sizes its outputs itself.
Rule WithReasoner(absl::Status (*rule)(InferContext&, Reasoner&));

absl::Status CheckOutputCount(const Graph& graph, int expected);

bool HoldsGiven(Reasoner& reasoner, const Condition& premise,
                const Condition& conclusion);

// Makes what a subgraph needs into conditions of the graph around it. The
// subgraph runs where `chance` is positive.
void RequireWhereRun(InferContext& context, Dim chance, const Needs& needs);

}  // namespace opforge::onnx

#endif  // OPFORGE_SHAPE_INFER_RULES_SUBGRAPHS_H_
