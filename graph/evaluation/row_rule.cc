#include "graph/row_rule.h"

#include <algorithm>
#include <utility>

#include "graph/base/mistake.h"
#include "graph/ir/value.h"
#include "graph/registry.h"

namespace opforge {
namespace {

using Role = RowUse::Role;

bool IsRankedTensor(const Value* value) {
  return value == nullptr ||
         (value->type().is_tensor() && value->type().shape.has_rank());
}

RowUse ElementwiseUse(const Node& node) {
  const int rank = node.output()->type().shape.rank();
  RowUse use;
  for (const Value* input : node.inputs()) {
    use.roles.push_back(input != nullptr ? BroadcastRole(*input, rank)
                                         : Role::kWhole);
  }
  return use;
}

// Gives `use` a role for each input, and checks that there are rows to cut.
absl::Status CompleteRowUse(const Node& node, RowUse& use) {
  use.roles.resize(node.num_inputs(), Role::kWhole);
  bool has_rows = false;
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (node.input(i) == nullptr) use.roles[i] = Role::kWhole;
    if (use.roles[i] == Role::kWhole) continue;
    has_rows = true;
    if (node.input(i)->type().shape.rank() == 0) {
      return Invalid(node.InputName(i), " is a scalar");
    }
  }
  for (const Value* output : node.outputs()) {
    has_rows &= output == nullptr || output->type().shape.rank() > 0;
  }
  return has_rows ? absl::OkStatus() : Invalid("it has at most one row");
}

}  // namespace

Role BroadcastRole(const Value& input, int rank) {
  const Shape& shape = input.type().shape;
  return rank > 0 && shape.rank() == rank && shape[0] != 1 ? Role::kRows
                                                           : Role::kWhole;
}

absl::StatusOr<RowUse> RowUseOf(const Node& node) {
  const Op& op = node.op();
  if (op.traits.legacy) return Invalid("its op is a legacy version");
  if (!op.row_rule && !op.traits.elementwise) {
    return Invalid("its op is not elementwise and has no row rule");
  }
  if (node.output() == nullptr ||
      !std::all_of(node.inputs().begin(), node.inputs().end(),
                   IsRankedTensor) ||
      !std::all_of(node.outputs().begin(), node.outputs().end(),
                   IsRankedTensor)) {
    return Invalid("the rank of an input or an output is not known");
  }
  RowUse use;
  OPFORGE_RETURN_IF_ERROR(CatchMistakes([&]() -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(
        use, op.row_rule ? op.row_rule(node) : ElementwiseUse(node));
    return CompleteRowUse(node, use);
  }));
  return use;
}

RowRuleRegistrar::RowRuleRegistrar(const OpDomain& domain, const char* op,
                                   RowRule rule) {
  Registry::Of(domain.layer).AddRowRule(domain.name, op, std::move(rule));
}

}  // namespace opforge
