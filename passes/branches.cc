// Replaces an If whose condition is known with the branch that it takes.

#include <algorithm>

#include "passes/builtin.h"

namespace opforge {
namespace {

// A graph output takes over the node that computes its result. Where there is
// none to take over, it needs an Identity, and early ones take no sequences.
bool CanGiveOutputs(const Node& node, const Graph& branch) {
  const absl::Span<Value* const> results = branch.outputs();
  for (int i = 0; i < node.num_outputs(); ++i) {
    const Value* output = node.output(i);
    if (output == nullptr || !output->is_output()) continue;
    const Value* result = results[i];
    const bool has_own_node =
        result->producer() != nullptr && &result->graph() == &branch &&
        std::count(results.begin(), results.end(), result) == 1;
    if (!has_own_node && !FitsIdentity(*output)) return false;
  }
  return true;
}

void InlineTakenBranch(Node& node, Rewriter& rewriter) {
  const Tensor* condition = node.constant("cond");
  if (condition == nullptr || condition->dtype() != DT_BOOL ||
      condition->num_elements() != 1) {
    return;
  }
  Graph& branch =
      *node.subgraph(condition->IntAt(0) != 0 ? "then_branch" : "else_branch");
  // What pins a value may be a part of the branch, and would be lost with it.
  const bool has_pinned_values =
      std::any_of(branch.values().begin(), branch.values().end(),
                  [](const auto& value) { return value->is_pinned(); });
  if (branch.inputs().empty() && !has_pinned_values &&
      static_cast<int>(branch.outputs().size()) == node.num_outputs() &&
      CanGiveOutputs(node, branch)) {
    rewriter.Inline(node, branch);
  }
}

}  // namespace

Pass InlineBranchesPass() {
  return {"inline-branches", {"If"}, InlineTakenBranch};
}

}  // namespace opforge
