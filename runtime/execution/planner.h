#ifndef OPFORGE_RUNTIME_EXECUTION_PLANNER_H_
#define OPFORGE_RUNTIME_EXECUTION_PLANNER_H_

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/evaluate.h"
#include "graph/ir.h"
#include "runtime/execution/placement.h"
#include "runtime/execution/program.h"

namespace opforge {

// A graph's program, with the constants that it and its nested programs read.
struct Executable {
  explicit Executable(const Graph& graph) : constants(graph) {}

  Constants constants;
  Program program;
};

struct PlannerOptions {
  KernelFilter kernel_filter;
  // For the nodes that depend only on constants.
  Allocator* allocator = nullptr;
  ThreadPool* threads = nullptr;
  // If set, it may regroup the steps of each graph, which are in order and
  // compute `results`.
  std::function<void(std::vector<UnplacedStep>& steps,
                     absl::Span<const Value* const> results,
                     Constants& constants)>
      fuse;
};

// The best kernel for a node whose types are inferred, or null.
const Kernel* KernelFor(const Node& node, const KernelFilter& filter);

// The nodes that the graph's outputs need, in order.
absl::StatusOr<std::vector<Node*>> LiveNodes(const Graph& graph);

// Fails with every op, in subgraphs too, that is needed and has no kernel.
absl::Status RequireKernels(const Graph& graph, const KernelFilter& filter);

// Plans a graph whose types are inferred. It drops the nodes that no output
// needs, and runs those that depend only on constants.
absl::StatusOr<std::unique_ptr<Executable>> PlanGraph(
    const Graph& graph, const PlannerOptions& options);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_EXECUTION_PLANNER_H_
