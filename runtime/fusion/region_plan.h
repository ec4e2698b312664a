#ifndef OPFORGE_RUNTIME_FUSION_REGION_PLAN_H_
#define OPFORGE_RUNTIME_FUSION_REGION_PLAN_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_expr.h"
#include "graph/ir.h"
#include "graph/row_rule.h"
#include "runtime/execution/placement.h"
#include "runtime/execution/program.h"

namespace opforge {

struct RegionNode {
  PlannedNode planned;
  RowUse use;
};

// The variants of TensorKey in the program of a block. The first is for rows,
// and each target has one of its own, from the last on.
inline constexpr int kWholeVariant = 1;
inline constexpr int kShapeVariant = 2;
inline constexpr int kFirstTargetVariant = 3;

// All that is known of a region before it runs.
struct RegionPlan {
  struct Axis {
    int input;
    int axis;
  };

  // Runs on one block of rows. Its inputs and then its captures are the inputs
  // of the region's step, and its results are the step's outputs.
  Program blocked;
  // For each input of `blocked`: kRows, kShape or kTarget.
  std::vector<RowUse::Role> roles;
  // For each result, the target that it is, or else -1.
  std::vector<int> target_of_result;
  // The input that says which row of every target each row updates. It is -1 if
  // there is no target, or if the targets have different indices.
  int target_index = -1;
  bool has_chain = false;

  // Runs the same nodes one after another, on all the rows at once.
  Program unfused;
  // For each of its inputs, which input of the step that is.
  std::vector<int> unfused_inputs;

  // The bytes in one row of each tensor that a block writes and reads again.
  std::vector<Dim> block_row_bytes;
  // The bytes in one row of all the nodes' outputs, as a measure of the work.
  Dim work_per_row = 0;
  // Where a run finds the symbols in those sizes.
  HashMap<const DimExpr*, Axis> symbols;
};

// Of a tensor that has at least one dim.
Dim RowBytes(const Value& value);

// The step that runs `nodes`, which are in order, and stores `results`.
UnplacedStep PlanRegion(absl::Span<const RegionNode> nodes,
                        absl::Span<const Value* const> results,
                        Constants& constants);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FUSION_REGION_PLAN_H_
