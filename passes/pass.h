#ifndef OPFORGE_PASSES_PASS_H_
#define OPFORGE_PASSES_PASS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/ir.h"
#include "passes/rewriter.h"

#pragma GCC visibility push(default)

namespace opforge {

// A rewrite, and the nodes that it is tried on:
//   RunPasses(graph, {{"fuse-linear", {"Add"}, FuseMatMulAdd}});
struct Pass {
  std::string name;
  // Named as in passes/match.h. Empty for every op.
  std::vector<std::string> ops;
  // Returns without an edit where its pattern does not match. Each round works
  // on a fresh copy, so a function object may remember the nodes it has seen.
  std::function<void(Node&, Rewriter&)> rewrite;
};

struct PassOptions {
  // The graph is valid after any round, so reaching this is no error.
  int max_rounds = 32;
};

struct PassReport {
  // By the name of each pass that matched: at how many nodes.
  std::map<std::string, int64_t> rewrites;
  // Those of subgraphs included.
  int64_t nodes_before = 0;
  int64_t nodes_after = 0;
  int rounds = 0;
};

// Runs rounds until one changes nothing. A round infers the shapes, tries the
// passes in order on each node, producers first and subgraphs too, and drops
// unused nodes and constants. New nodes wait for the next round. Function
// bodies and nodes with control edges are not visited.
//
// Fails, before any edit, on a graph that has a fault. If a pass fails or
// breaks the graph, the edits made so far stay.
absl::StatusOr<PassReport> RunPasses(Graph& graph,
                                     absl::Span<const Pass> passes,
                                     const PassOptions& options = {});

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_PASS_H_
