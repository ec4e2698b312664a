#ifndef OPFORGE_GRAPH_ROW_RULE_H_
#define OPFORGE_GRAPH_ROW_RULE_H_

// Row rules tell a Session which nodes it may fuse; see docs/fusion.md.
//
// A row is one entry along the first dim. A node works by rows if it gives the
// same result on each block of rows alone as it does on all of them. An op with
// the trait `elementwise` needs no rule.

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graph/ir/node.h"
#include "graph/specs/op_domain.h"
#include "graph/status.h"

#pragma GCC visibility push(default)

namespace opforge {

// How one node works by rows.
struct RowUse {
  // What a block is given of an input.
  enum class Role : uint8_t {
    // All of it, as of a table or of weights.
    kWhole,
    // Its own rows.
    kRows,
    // The output's dims as an int64 list. Where the first is the number of
    // rows, it is replaced with the number in the block.
    kShape,
    // All of it, to update in place. The node's one output is this input after
    // the last block. Without a target, every output has one row for each row.
    kTarget,
    // Its own rows, each of which starts with the row of the target to update.
    kTargetIndex,
  };
  enum class Cost : uint8_t {
    kUsual,
    // Doing it again costs less than storing its output, as for a lookup.
    kRepeatable,
    // The output is the input under other dims.
    kView,
  };

  // One for each input of the node. Those past the end are kWhole.
  absl::InlinedVector<Role, 4> roles;
  Cost cost = Cost::kUsual;
};

// By its op's rule or trait, for a node whose inputs and outputs have inferred
// ranks. The error says why the node does not work by rows.
absl::StatusOr<RowUse> RowUseOf(const Node& node);

// The role of `input` where it is broadcast to an output of rank `rank`.
RowUse::Role BroadcastRole(const Value& input, int rank);

// What REG_ROW_RULE expands to.
struct RowRuleRegistrar {
  RowRuleRegistrar(const OpDomain& domain, const char* op, RowRule rule);
};

}  // namespace opforge

#pragma GCC visibility pop

// Registers `absl::StatusOr<RowUse> rule(const Node&)` for an op in the domain
// of the enclosing namespace. Its error is the reason that a profile shows.
#define REG_ROW_RULE(op, ...)                              \
  static const ::opforge::RowRuleRegistrar OPFORGE_CONCAT( \
      kOpforgeRowRule, __COUNTER__)(kOpforgeDomain, #op, __VA_ARGS__)

#endif  // OPFORGE_GRAPH_ROW_RULE_H_
