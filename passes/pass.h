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
#include "graph/ir/printer.h"
#include "passes/rewriter.h"

#pragma GCC visibility push(default)

namespace opforge {

// A rewrite, and the nodes that it is tried on:
//   RunPasses(graph, {{"fuse-linear", {"Add"}, FuseMatMulAdd}});
struct Pass {
  std::string name;
  // The ops that it is tried on, named as in passes/match.h. An empty list
  // stands for every op.
  std::vector<std::string> ops;
  // It returns without an edit where its pattern does not match. Each round
  // works on a fresh copy of it, so a function object may remember the nodes
  // that it has seen in that round.
  std::function<void(Node&, Rewriter&)> rewrite;
};

// Shows what passes do: the graph before them, the lines that each rewrite
// takes away and adds, and the graph after them.
struct PassPrinting {
  // It is given whole lines. Nothing is printed unless this is set.
  std::function<void(absl::string_view text)> to;
  // The passes whose rewrites are shown. An empty list stands for all.
  std::vector<std::string> passes;
  PrintOptions options;
};

struct PassOptions {
  // Reaching this limit is not an error, since the graph is valid after any
  // round.
  int max_rounds = 32;
  // Whether input axes that have one name are taken to have one size, as a
  // Session demands of its inputs. Other runtimes do not check that.
  bool trust_axis_names = true;
  PassPrinting printing;
};

struct PassReport {
  // For each pass that matched, by name: how many nodes it rewrote.
  std::map<std::string, int64_t> rewrites;
  // These count the nodes of subgraphs too.
  int64_t nodes_before = 0;
  int64_t nodes_after = 0;
  int rounds = 0;
};

// Fails on a name that none of `passes` has, and lists theirs.
absl::Status CheckPassNames(absl::Span<const Pass> passes,
                            absl::Span<const std::string> names);

// Runs rounds until one changes nothing. A round infers the shapes, tries the
// passes in order on each node, producers first and subgraphs too, and drops
// unused nodes and constants. New nodes wait for the next round. Function
// bodies are not visited, and nor are nodes that have a control edge or touch a
// pinned value.
//
// Fails, before any edit, on a graph that has a fault, or on a pass for an op
// that does not exist. If a pass fails or breaks the graph, the edits made so
// far stay.
absl::StatusOr<PassReport> RunPasses(Graph& graph,
                                     absl::Span<const Pass> passes,
                                     const PassOptions& options = {});

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_PASS_H_
