#include "passes/rewrite_printer.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace opforge {

RewritePrinter::RewritePrinter(const Graph& graph, const Rewriter& rewriter,
                               const PassPrinting& printing)
    : graph_(graph), rewriter_(rewriter), printing_(printing) {
  Compare(graph);
  revision_ = graph.revision();
}

void RewritePrinter::Note(const Pass& pass, const Node& node) {
  removed_.clear();
  added_.clear();
  Compare(graph_);
  revision_ = graph_.revision();
  if (printing_.passes.empty() ||
      absl::c_linear_search(printing_.passes, pass.name)) {
    printing_.to(absl::StrCat(
        Printable(absl::StrCat("# ", pass.name, " at ", node.Describe())), "\n",
        removed_, added_));
  }
}

void RewritePrinter::Compare(const Graph& graph) {
  lines_.resize(graph.node_id_limit());
  for (const auto& value : graph.values()) {
    if (value->revision() > revision_ && value->is_constant() &&
        IsUsed(value.get())) {
      absl::StrAppend(&added_, "+ constant ", ToText(*value, printing_.options),
                      "\n");
    }
  }
  for (const auto& node : graph.nodes()) {
    if (node->revision() <= revision_) continue;
    std::string& line = lines_[node->id()];
    std::string now =
        rewriter_.IsErased(*node) ? "" : ToText(*node, printing_.options);
    if (now != line) {
      if (!line.empty()) absl::StrAppend(&removed_, "- ", line, "\n");
      if (!now.empty()) absl::StrAppend(&added_, "+ ", now, "\n");
      line = std::move(now);
    }
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      Compare(*subgraph.graph);
    }
  }
}

}  // namespace opforge
