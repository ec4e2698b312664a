#include "passes/pass.h"

#include <algorithm>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "graph/base/hash_table.h"
#include "graph/base/mistake.h"
#include "graph/base/out_of_memory.h"
#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "passes/disputes/dispute.h"
#include "passes/op_names.h"
#include "passes/rewrite_printer.h"
#include "shape_infer/shape_inference.h"

namespace opforge {

// Runs one round of the passes.
class PassRunner {
 public:
  PassRunner(Graph& graph, const ShapeInference& inference,
             absl::Span<const Pass> passes, PassReport& report)
      : graph_(graph),
        rewriter_(graph, inference),
        passes_(passes.begin(), passes.end()),
        report_(report) {}

  absl::Status Run(const PassPrinting& printing) {
    const int64_t revision = graph_.revision();
    EraseDeadNodes(graph_);
    rewriter_.ReleaseUnusedConstants();
    absl::Status status;
    // A dead node need not run, so what it required of the sizes is no fact.
    if (graph_.revision() == revision) {
      ++report_.rounds;
      if (printing.to) printer_.emplace(graph_, rewriter_, printing);
      status = VisitGraph(graph_);
    }
    rewriter_.Finish(graph_);
    return status;
  }

 private:
  void EraseDeadNodes(const Graph& graph) {
    for (const auto& node : graph.nodes()) {
      if (rewriter_.IsUnwanted(*node)) rewriter_.Erase(*node);
      for (const Node::Subgraph& subgraph : node->subgraphs())
        EraseDeadNodes(*subgraph.graph);
    }
  }

  absl::Status VisitGraph(Graph& graph) {
    OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> order,
                             TopologicalOrder(graph));
    for (Node* node : order) {
      if (!rewriter_.IsPinned(*node)) OPFORGE_RETURN_IF_ERROR(VisitNode(*node));
      for (const Node::Subgraph& subgraph : node->subgraphs()) {
        if (rewriter_.IsErased(*node)) break;
        OPFORGE_RETURN_IF_ERROR(VisitGraph(*subgraph.graph));
      }
    }
    return absl::OkStatus();
  }

  absl::Status VisitNode(Node& node) {
    rewriter_.graph_ = &node.graph();
    for (const Pass* pass : PassesFor(node)) {
      if (rewriter_.IsErased(node)) break;
      const int64_t revision = graph_.revision();
      rewriter_.first_new_value_ = graph_.value_id_limit();
      rewriter_.first_bare_node_ = graph_.node_id_limit();
      rewriter_.Fail(CatchMistakes([&] {
        pass->rewrite(node, rewriter_);
        return absl::OkStatus();
      }));
      rewriter_.ReleaseUnusedConstants();
      if (!rewriter_.status_.ok()) {
        return WithContext(absl::StrCat("pass '", pass->name, "'"),
                           rewriter_.status_);
      }
      if (graph_.revision() == revision) continue;
      ++report_.rewrites[pass->name];
      rewriter_.PassOnMetadata(node);
      if (printer_) printer_->Note(*pass, node);
    }
    return absl::OkStatus();
  }

  const std::vector<const Pass*>& PassesFor(const Node& node) {
    const auto [entry, is_new] = passes_by_op_.try_emplace(&node.op());
    if (!is_new) return entry->second;
    for (const Pass& pass : passes_) {
      if (pass.ops.empty() ||
          std::any_of(pass.ops.begin(), pass.ops.end(),
                      [&](const std::string& op) { return IsOp(&node, op); })) {
        entry->second.push_back(&pass);
      }
    }
    return entry->second;
  }

  Graph& graph_;
  Rewriter rewriter_;
  const std::vector<Pass> passes_;
  HashMap<const Op*, std::vector<const Pass*>> passes_by_op_;
  PassReport& report_;
  std::optional<RewritePrinter> printer_;
};

namespace {

int64_t CountNodes(const Graph& graph) {
  auto count = static_cast<int64_t>(graph.nodes().size());
  for (const auto& node : graph.nodes()) {
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      count += CountNodes(*subgraph.graph);
    }
  }
  return count;
}

bool HasNodeOf(absl::string_view op, const Graph& graph) {
  for (const auto& node : graph.nodes()) {
    if (IsOp(node.get(), op)) return true;
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      if (HasNodeOf(op, *subgraph.graph)) return true;
    }
  }
  return false;
}

// A pass for a misspelt op would never match, and nobody would be told. It may
// be meant for an undeclared op, though, if the graph has one.
absl::Status CheckOpExists(const std::string& op, const Pass& pass,
                           const Graph& graph) {
  const absl::Status status = CheckOpName(op, graph.registry());
  if (status.ok() || HasNodeOf(op, graph)) return absl::OkStatus();
  return Invalid("pass '", pass.name, "' is for '", op, "', but ",
                 status.message());
}

absl::StatusOr<PassReport> RunRounds(Graph& graph,
                                     absl::Span<const Pass> passes,
                                     const PassOptions& options) {
  // Inference skips a branch that cannot run, but passes visit it.
  OPFORGE_RETURN_IF_ERROR(VerifyStructure(graph));
  for (const Pass& pass : passes) {
    for (const std::string& op : pass.ops) {
      OPFORGE_RETURN_IF_ERROR(CheckOpExists(op, pass, graph));
    }
  }
  const PassPrinting& printing = options.printing;
  OPFORGE_RETURN_IF_ERROR(CheckPassNames(passes, printing.passes));
  const auto print = [&](const char* when) {
    if (!printing.to) return;
    printing.to(
        absl::StrCat("# ", when, "\n", ToText(graph, printing.options)));
  };
  PassReport report = {.nodes_before = CountNodes(graph)};
  for (bool is_first = true;; is_first = false) {
    ShapeInference inference(graph,
                             {.trust_input_defaults = false,
                              .exact = true,
                              .trust_stored_shapes = false,
                              .trust_axis_names = options.trust_axis_names,
                              .find_dispute = FindDispute});
    if (const absl::Status status = inference.Run().status(); !status.ok()) {
      if (report.rounds == 0) return status;
      print("after");
      return WithContext("after rewriting", status);
    }
    if (is_first) print("before");
    if (report.rounds >= options.max_rounds) break;
    const int64_t revision = graph.revision();
    OPFORGE_RETURN_IF_ERROR(
        PassRunner(graph, inference, passes, report).Run(printing));
    if (graph.revision() == revision) break;
  }
  print("after");
  report.nodes_after = CountNodes(graph);
  return report;
}

}  // namespace

absl::Status CheckPassNames(absl::Span<const Pass> passes,
                            absl::Span<const std::string> names) {
  std::vector<absl::string_view> known;
  for (const Pass& pass : passes) known.emplace_back(pass.name);
  for (const std::string& name : names) {
    if (absl::c_linear_search(known, name)) continue;
    return Invalid("there is no pass '", name,
                   "'; the passes are: ", absl::StrJoin(known, ", "));
  }
  return absl::OkStatus();
}

absl::StatusOr<PassReport> RunPasses(Graph& graph,
                                     absl::Span<const Pass> passes,
                                     const PassOptions& options) {
  return CatchOutOfMemory([&] { return RunRounds(graph, passes, options); });
}

}  // namespace opforge
