#ifndef OPFORGE_RUNTIME_PROGRAM_H_
#define OPFORGE_RUNTIME_PROGRAM_H_

#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graph/evaluate.h"
#include "graph/ir.h"
#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge {

// Where a run finds a value. Neither index is set for one that is left out.
struct Operand {
  // Among the tensors of one run.
  int slot = -1;
  // In Program::constants.
  int constant = -1;
  // Nothing else reads it, in this step or after.
  bool spare = false;
};

// One node, ready to run.
struct Step {
  struct Output {
    // -1 where it is left out.
    int slot = -1;
    // Which of the program's results it is, or -1.
    int result = -1;
  };

  const Node* node;
  const Kernel* kernel;
  absl::InlinedVector<DataType, 2> output_dtypes;
  absl::InlinedVector<Operand, 3> inputs;
  absl::InlinedVector<Output, 1> outputs;
  // Slots that nothing reads after this step.
  absl::InlinedVector<int, 3> freed;
};

// What a run does. Its inputs take the first slots, in order.
struct Program {
  std::vector<Step> steps;
  std::vector<Operand> results;
  std::vector<Tensor> constants;
  int num_slots = 0;
};

// Plans a graph whose types are inferred. It drops the nodes that no output
// needs, and runs those that depend only on constants, with `resources`.
absl::StatusOr<Program> PlanProgram(const Graph& graph,
                                    const KernelFilter& filter,
                                    const KernelResources& resources);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_PROGRAM_H_
