#ifndef OPFORGE_PYTHON_OP_GRAPH_H_
#define OPFORGE_PYTHON_OP_GRAPH_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/ir.h"

// The one-node graph behind a direct call of an op.

namespace opforge::python {

// All that the graph depends on, so that calls which share it share a Session.
struct OpCall {
  struct Input {
    friend bool operator==(const Input&, const Input&) = default;

    // DT_UNDEFINED for one that is left out.
    DataType dtype;
    int rank;
  };

  friend bool operator==(const OpCall&, const OpCall&) = default;

  absl::InlinedVector<Input, 4> inputs;
  absl::InlinedVector<int, 1> dynamic_input_counts;
  absl::InlinedVector<Attribute, 3> attrs;
  // How many outputs each dynamic output port has, if the caller said.
  std::optional<int> num_outputs;
};

inline constexpr int kMaxDynamicOutputs = 1 << 20;

// The graph has one input for each input that the call gives, and `tensors` are
// their values. Where the caller did not say how many outputs a dynamic port
// has, it has the fewest that the shape rule accepts for those tensors.
absl::StatusOr<std::shared_ptr<Graph>> MakeOpGraph(
    const Op& op, const OpCall& call, absl::Span<const Tensor> tensors);

// Runs the shape rule of such a graph.
absl::Status CheckOpShapes(const Graph& graph,
                           absl::Span<const Tensor> tensors);

bool HasDynamicOutput(const Op& op);

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_OP_GRAPH_H_
