// The ops of the tensorflow domain.

#include <optional>
#include <vector>

#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "graph/ir.h"
#include "ops_proto/tensorflow/domain.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/rules/join.h"

namespace opforge::tensorflow_ops {
namespace {

using BranchResults = std::optional<std::vector<Knowledge>>;

absl::Status InferNoOp(InferContext& /*context*/) { return absl::OkStatus(); }

absl::Status CheckBranchArity(const Node& node) {
  for (const Node::Subgraph& branch : node.subgraphs()) {
    if (branch.graph->inputs().size() + 1 != node.inputs().size() ||
        branch.graph->outputs().size() != node.outputs().size()) {
      return Invalid(branch.name, " must have ", node.num_inputs() - 1,
                     " input(s) and ", node.num_outputs(), " output(s)");
    }
  }
  return absl::OkStatus();
}

// Nothing if `condition` rules the branch out, or it has a fault.
BranchResults InferBranch(InferContext& context, Dim condition, bool taken) {
  if (condition == (taken ? 0 : 1)) return std::nullopt;
  Reasoner& reasoner = *context.reasoner();
  std::vector<Knowledge> arguments;
  for (int i = 1; i < context.num_inputs(); ++i) {
    arguments.push_back(reasoner.Input(i));
  }
  return reasoner.InferSubgraph(
      *context.node().subgraph(taken ? "then_branch" : "else_branch"),
      absl::MakeSpan(arguments),
      condition.is_constant() ? Reasoner::Visit::kCertain
                              : Reasoner::Visit::kBranch,
      {});
}

absl::Status InferIfWithArguments(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckBranchArity(context.node()));
  const Dim condition = context.scalar("cond");
  Reasoner* reasoner = context.reasoner();
  if (reasoner == nullptr) return absl::OkStatus();
  const BranchResults a = InferBranch(context, condition, true);
  const BranchResults b = InferBranch(context, condition, false);
  if (!a && !b) return absl::OkStatus();
  // A branch with a fault gives nothing, so what follows sees only the other.
  if (!condition.is_constant() && !(a && b)) reasoner->ExcuseFaults();
  for (int i = 0; i < context.num_outputs(); ++i) {
    Knowledge output = (a ? *a : *b)[i];
    if (a && b && !SameKnowledge(output, (*b)[i])) {
      OPFORGE_ASSIGN_OR_RETURN(const ValueType type,
                               JoinTypes(output.type, (*b)[i].type));
      output = {.type = type};
    }
    reasoner->SetOutput(i, output);
  }
  return absl::OkStatus();
}

REG_SHAPE_RULE(NoOp, InferNoOp);
REG_SHAPE_RULE(If, InferIfWithArguments);

}  // namespace
}  // namespace opforge::tensorflow_ops
