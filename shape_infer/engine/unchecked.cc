#include "shape_infer/engine/unchecked.h"

#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/base/hash_table.h"
#include "shape_infer/shape_inference.h"

namespace opforge {
namespace {

constexpr size_t kMaxUncheckedOpsListed = 5;

const Function* FunctionOf(const Node& node) {
  const Op& op = node.op();
  return op.is_declared() ? nullptr
                          : node.graph().FindFunction(op.domain, op.name);
}

bool LacksRule(const Node& node) {
  const Op& op = node.op();
  if (op.is_declared()) return op.shape_rules.empty() && node.num_outputs() > 0;
  // Any other failure to find the op is reported as a fault.
  return absl::IsUnimplemented(op.lookup_status) && FunctionOf(node) == nullptr;
}

}  // namespace

std::vector<const Node*> FindUncheckedNodes(const Graph& graph) {
  struct Pending {
    const Graph* graph;
    bool is_inferred;
  };
  std::vector<Pending> pending = {{&graph, true}};
  HashSet<const Function*> called;
  std::vector<const Node*> unchecked;
  for (size_t i = 0; i < pending.size(); ++i) {
    const Pending next = pending[i];
    for (const auto& node : next.graph->nodes()) {
      const bool is_checked = next.is_inferred && !LacksRule(*node);
      if (!is_checked) unchecked.push_back(node.get());
      for (const Node::Subgraph& subgraph : node->subgraphs()) {
        pending.push_back({subgraph.graph.get(), is_checked});
      }
      const Function* function = is_checked ? FunctionOf(*node) : nullptr;
      if (function != nullptr && called.insert(function).second) {
        pending.push_back({function->body.get(), true});
      }
    }
  }
  return unchecked;
}

std::string InferenceReport::DescribeUnchecked() const {
  if (unchecked_nodes.empty()) return "";
  std::set<std::string> ops;
  for (const Node* node : unchecked_nodes) {
    if (LacksRule(*node)) ops.insert(node->op().QualifiedName());
  }
  std::vector<std::string> listed(ops.begin(), ops.end());
  if (listed.size() > kMaxUncheckedOpsListed) {
    listed.resize(kMaxUncheckedOpsListed);
    listed.emplace_back("...");
  }
  return absl::StrCat(unchecked_nodes.size(),
                      unchecked_nodes.size() == 1 ? " node" : " nodes",
                      " not checked (", absl::StrJoin(listed, ", "), ")");
}

}  // namespace opforge
