#ifndef OPFORGE_SHAPE_INFER_COSTS_H_
#define OPFORGE_SHAPE_INFER_COSTS_H_

// What a graph costs to run; see docs/sizes.md#costs.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

// A count that may depend on sizes.
struct Amount {
  // A Python expression over dims, or empty if the count overflows.
  std::string text;
  // Set if it depends on none.
  std::optional<int64_t> number;
};

// A node with subgraphs stands for all the nodes in them.
struct NodeCost {
  std::string node;
  std::string op;
  Amount flops;
  // The weights that it reads.
  int64_t parameters = 0;
  Amount output_bytes;
};

struct OpCost {
  std::string op;
  int64_t count = 0;
  Amount flops;
};

struct UncountedNode {
  std::string node;
  std::string op;
  std::string reason;
};

struct Costs {
  int64_t parameters = 0;
  int64_t parameter_bytes = 0;
  Amount flops;
  // The most that the values which depend on an input take up at one time.
  Amount peak_bytes;
  // Where that is, or empty if that depends on the sizes.
  std::string peak_node;
  // With CostOptions::at_bounds, the upper bound of each input dim.
  std::map<std::string, int64_t> bounds;
  // Both have the costliest first.
  std::vector<NodeCost> nodes;
  std::vector<OpCost> ops;
  // The nodes that `flops` lacks, and the values that `peak_bytes` lacks.
  std::vector<UncountedNode> uncounted;
  std::vector<std::string> unsized;
};

struct CostOptions {
  enum class Order : uint8_t { kFlops, kParameters, kOutputBytes };
  // Takes the name of a field of NodeCost.
  static absl::StatusOr<Order> OrderNamed(absl::string_view name);

  // As in InferenceOptions.
  std::map<std::string, int64_t> dims;
  // Gives numbers that no size within the graph's constraints and conditions
  // exceeds. It is an error if an input dim has no upper bound.
  bool at_bounds = false;
  // How many nodes to list, and by what to choose them.
  int top = 10;
  Order by = Order::kFlops;
};

// Works on a copy of `graph`, and reads no weight. Fails if it has a fault.
absl::StatusOr<Costs> FindCosts(const Graph& graph,
                                const CostOptions& options = {});

// Fails on a mistake in the op's FLOPS clause, if it has one.
absl::Status CheckFlopsClause(const Op& op);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_SHAPE_INFER_COSTS_H_
