// If's shape rule. Where a branch has a fault, that is reported at its own
// node.

#include <algorithm>
#include <array>
#include <vector>

#include "graph/dims/dim_expr.h"
#include "ops_proto/domains.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/engine/look_ahead.h"
#include "shape_infer/engine/stored_types.h"
#include "shape_infer/rules/join.h"
#include "shape_infer/rules/subgraphs.h"

namespace opforge::onnx {
namespace {

// Where the branches differ in a size, it is at most the larger of the two.
void BoundJoinedDims(const Shape& a, const Shape& b, ValueType& joined,
                     Reasoner& reasoner) {
  for (int axis = 0; joined.is_tensor() && axis < joined.shape.rank(); ++axis) {
    if (!joined.shape[axis].is_unknown()) continue;
    const int64_t most =
        std::max(BoundsOf(a[axis]).upper, BoundsOf(b[axis]).upper);
    joined.shape[axis] = reasoner.NewSize(
        most != Interval::kNoUpper ? Dim(most) : Dim::Unknown());
  }
}

absl::Status JoinBranches(const std::vector<Knowledge>& a,
                          const std::vector<Knowledge>& b, Reasoner& reasoner) {
  for (size_t i = 0; i < a.size(); ++i) {
    absl::StatusOr<ValueType> type = JoinTypes(a[i].type, b[i].type);
    if (!type.ok()) {
      return Invalid("the branches must give output ", i,
                     " one type, but give ", type.status().message());
    }
    BoundJoinedDims(a[i].type.shape, b[i].type.shape, *type, reasoner);
    reasoner.SetOutput(static_cast<int>(i), SameKnowledge(a[i], b[i])
                                                ? a[i]
                                                : Knowledge{.type = *type});
  }
  return absl::OkStatus();
}

// Exporters write an If for a squeeze that may do nothing, and go on as if they
// knew the rank. This drops the results of a branch that its readers refuse.
void DropUnreadableBranch(Dim condition, std::array<Results, 2>& results,
                          Reasoner& reasoner) {
  const auto agree = [](const Knowledge& a, const Knowledge& b) {
    return !Contradicts(a.type, b.type) || a.type.dtype != b.type.dtype ||
           a.type.form != b.type.form;
  };
  // A pass may remove the readers, so it must not rely on them.
  if (reasoner.is_exact() ||
      std::ranges::equal(*results[0], *results[1], agree))
    return;
  const bool refuse_else =
      ReadersRefuse(reasoner, *results[0], Equal(condition, 0));
  const bool refuse_then =
      ReadersRefuse(reasoner, *results[1], Equal(condition, 1));
  if (refuse_else != refuse_then) results[refuse_then ? 1 : 0].reset();
}

absl::Status InferIf(InferContext& context, Reasoner& reasoner) {
  // The value of the condition is the index into these arrays.
  const std::array<Graph*, 2> branches = {
      context.node().subgraph("else_branch"),
      context.node().subgraph("then_branch")};
  for (const Graph* branch : branches) {
    OPFORGE_RETURN_IF_ERROR(CheckOutputCount(*branch, context.num_outputs()));
  }
  const Dim condition = context.scalar("cond");
  std::array<Results, 2> results;
  std::array<Needs, 2> needs;
  for (const int taken : {1, 0}) {
    if (condition.is_constant() && condition != taken) continue;
    results[taken] = reasoner.InferSubgraph(
        *branches[taken], {},
        condition.is_constant() ? Visit::kCertain : Visit::kBranch, {});
    needs[taken] = reasoner.TakeSubgraphNeeds();
  }
  const bool both_sound = results[0] && results[1];
  if (both_sound) DropUnreadableBranch(condition, results, reasoner);
  if (results[0] && results[1]) {
    RequireWhereRun(context, condition, needs[1]);
    RequireWhereRun(context, 1 - condition, needs[0]);
    return JoinBranches(*results[1], *results[0], reasoner);
  }
  if (!results[0] && !results[1]) return absl::OkStatus();

  const int taken = results[1] ? 1 : 0;
  if (!condition.is_constant()) {
    if (!both_sound) {
      // Exporters write branches that fit only the sizes that select them.
      if (!condition.is_symbolic() || IsInvented(condition))
        return absl::OkStatus();
      reasoner.ExcuseFaults();
    }
    context.Require(Equal(condition, taken),
                    both_sound
                        ? "only one branch gives what later nodes can read"
                        : "only one branch can run");
    RequireWhereRun(context, 1, needs[taken]);
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    reasoner.SetOutput(i, (*results[taken])[i]);
  }
  return absl::OkStatus();
}

REG_SHAPE_RULE(If, WithReasoner(InferIf));

}  // namespace
}  // namespace opforge::onnx
