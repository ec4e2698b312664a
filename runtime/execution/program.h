#ifndef OPFORGE_RUNTIME_EXECUTION_PROGRAM_H_
#define OPFORGE_RUNTIME_EXECUTION_PROGRAM_H_

// What a Session makes of a graph. A program is never changed by a run, so many
// threads share it. All that a run writes is in a Frame.

#include <memory>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "graph/ir.h"
#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge {

struct Program;
struct Workspace;

// Where a run finds a value. At most one of the three places is set, and none
// for an input that is left out.
struct Operand {
  // Among the frame's own tensors.
  int slot = -1;
  // Among the tensors that the frame reads from the program around it.
  int capture = -1;
  const Tensor* constant = nullptr;
  // Nothing else reads it, in this step or after.
  bool spare = false;
};

// Computes a step in place of a shape rule and a kernel, as a fused region
// does. It sizes its own outputs.
class Routine {
 public:
  virtual ~Routine() = default;

  // The function that one frame calls in all its runs. `inputs` are where the
  // step's inputs will be in each of them.
  virtual Kernel::Function Start(
      Workspace& workspace, absl::Span<const Tensor* const> inputs) const = 0;
};

// A node that has been given its kernel.
struct PlannedNode {
  const Node* node = nullptr;
  // Null if the node fails whenever it is reached.
  const Kernel* kernel = nullptr;
  // Why it is in no fused region, where that was asked.
  std::string unfused_because;
};

// One node, or one routine, ready to run.
struct Step {
  struct Output {
    DataType dtype = DT_UNDEFINED;
    // Whether the node names it. If not, a kernel need not give it.
    bool wanted = false;
    // Which of the program's results its buffer is to become, or -1.
    int result = -1;
    // The input whose buffer it takes over if it can, or -1.
    int continued_input = -1;
  };

  const Node& node() const { return *nodes.back().node; }
  const Kernel& kernel() const { return *nodes.back().kernel; }

  // Just one, unless a routine stands for several.
  absl::InlinedVector<PlannedNode, 1> nodes;
  std::shared_ptr<const Routine> routine;
  // One for each of the node's subgraphs, if its kernel runs them.
  std::vector<std::shared_ptr<const Program>> subgraphs;
  // Counts a graph's fused regions from 1, and is 0 for any other step.
  int region = 0;

  // The node's own inputs, and then the captures of each subgraph in turn.
  absl::InlinedVector<Operand, 3> inputs;
  int num_own_inputs = 0;
  // These take consecutive slots.
  absl::InlinedVector<Output, 1> outputs;
  int first_output_slot = 0;
  // The slots that nothing reads after this step.
  absl::InlinedVector<int, 3> freed;
  std::shared_ptr<PrepareContext::Shared> shared;
};

// The program's inputs take the first slots, in order.
struct Program {
  std::vector<Step> steps;
  std::vector<Operand> results;
  // For each result, whether its buffer is first filled under other dims.
  std::vector<bool> is_reshaped;
  // What it reads of the programs around it.
  std::vector<const Value*> captures;
  int num_inputs = 0;
  int num_slots = 0;
  // The slots that still hold a tensor after the last step.
  std::vector<int> kept;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_EXECUTION_PROGRAM_H_
