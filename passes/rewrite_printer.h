#ifndef OPFORGE_PASSES_REWRITE_PRINTER_H_
#define OPFORGE_PASSES_REWRITE_PRINTER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "passes/pass.h"

namespace opforge {

// Shows the lines that each rewrite of one round takes away and adds. Passes
// take turns at every node, so no whole graph is the work of one pass alone.
class RewritePrinter {
 public:
  // The arguments outlive it.
  RewritePrinter(const Graph& graph, const Rewriter& rewriter,
                 const PassPrinting& printing);

  // Call it after each rewrite, by any pass. `node` is the one it was tried on.
  void Note(const Pass& pass, const Node& node);

 private:
  void Compare(const Graph& graph);

  const Graph& graph_;
  const Rewriter& rewriter_;
  const PassPrinting& printing_;
  // By Node::id(), as they were at `revision_`.
  std::vector<std::string> lines_;
  int64_t revision_ = -1;
  std::string removed_;
  std::string added_;
};

}  // namespace opforge

#endif  // OPFORGE_PASSES_REWRITE_PRINTER_H_
