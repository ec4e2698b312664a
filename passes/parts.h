#ifndef OPFORGE_PASSES_PARTS_H_
#define OPFORGE_PASSES_PARTS_H_

// Cuts a graph into parts, and makes a graph of each:
//
//   auto parts = Partition(graph, [](const Node& n) { return HasKernel(n); });
//   auto graphs = Extract(*parts);
//
// All of this only reads the graph, which may be a subgraph. A node goes with
// its subgraphs, and reads the outer values that they read.

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/ir.h"
#include "shape_infer/shape_inference.h"

#pragma GCC visibility push(default)

namespace opforge {

// Some nodes of one graph, and the values that cross their boundary. It points
// into that graph.
struct Part {
  // In an order in which they can run.
  std::vector<Node*> nodes;
  // What the nodes read from outside. Constants and the outputs of Constant
  // nodes are not among them, since each part gets its own copy of those.
  std::vector<Value*> inputs;
  // What the nodes give to other nodes, or as outputs of the graph.
  std::vector<Value*> outputs;
  // What Partition was told of each of the nodes.
  int label = 0;
};

struct PartitionOptions {
  // Whether the nodes of a part must hang together by edges. If not, parts that
  // can run side by side are joined, which gives fewer of them.
  bool connected = true;
};

// Divides the nodes into parts whose nodes have one label. A predicate gives
// the labels 1 and 0. The parts come in an order in which they can run, so no
// path leaves a part and enters it again. Constant nodes are in no part.
//
// A node that fits into two parts goes where less data has to cross, as far as
// the inferred types tell. It takes O(n log n) time, and fails on a cycle.
absl::StatusOr<std::vector<Part>> Partition(
    const Graph& graph, absl::FunctionRef<int(const Node&)> label_of,
    const PartitionOptions& options = {});

// The part with these nodes. Fails if a path leaves them and enters again.
absl::StatusOr<Part> PartOf(absl::Span<Node* const> nodes);

// The part that computes `outputs` from `inputs`, with both in the given order.
// Fails if that takes an input of the graph that is not listed.
absl::StatusOr<Part> PartBetween(absl::Span<Value* const> inputs,
                                 absl::Span<Value* const> outputs);

// Makes a top-level graph of each part, which can outlive the whole. Names and
// metadata stay, and the elements of constants are shared. It has the part's
// inputs and outputs, in order. If another part waits for a node that has no
// output, such as an Assert, one more output makes that node run.
//
// The whole is inferred once for each call, with `options`. A part's inputs are
// declared with what that proves: their dims, what shape tensors hold, and the
// conditions on the sizes. Unless the inference is exact, a Session of the part
// refuses the sizes that it ruled out.
absl::StatusOr<std::vector<std::unique_ptr<Graph>>> Extract(
    absl::Span<const Part> parts,
    const InferenceOptions& options = {.exact = true});

// The same for the one part between these values.
absl::StatusOr<std::unique_ptr<Graph>> Extract(
    absl::Span<Value* const> inputs, absl::Span<Value* const> outputs,
    const InferenceOptions& options = {.exact = true});

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_PARTS_H_
