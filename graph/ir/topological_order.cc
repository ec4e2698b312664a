#include "graph/ir/topological_order.h"

#include <algorithm>

#include "graph/base/hash_table.h"
#include "graph/status.h"

namespace opforge {
namespace {

void CollectCaptures(const Node& node, int outer_depth,
                     HashSet<const Value*>& seen,
                     std::vector<Value*>& captures) {
  const auto note = [&](absl::Span<Value* const> values) {
    for (Value* value : values) {
      if (value != nullptr && value->graph().depth() <= outer_depth &&
          seen.insert(value).second) {
        captures.push_back(value);
      }
    }
  };
  for (const Node::Subgraph& subgraph : node.subgraphs()) {
    for (const auto& inner : subgraph.graph->nodes()) {
      note(inner->inputs());
      CollectCaptures(*inner, outer_depth, seen, captures);
    }
    note(subgraph.graph->outputs());
  }
}

template <typename Visitor>
void ForEachPredecessor(const Node& node, Visitor visit) {
  const auto visit_producers = [&](absl::Span<Value* const> values) {
    for (const Value* value : values) {
      if (value != nullptr && value->producer() != nullptr &&
          &value->graph() == &node.graph()) {
        visit(value->producer());
      }
    }
  };
  visit_producers(node.inputs());
  if (!node.subgraphs().empty()) visit_producers(CapturedValues(node));
  for (Node* control : node.control_inputs()) visit(control);
}

struct Frame {
  Node* node;
  bool expanded;
};

// `start` is on the path that the expanded frames of `stack` trace.
absl::Status CycleThrough(const Node* start, const std::vector<Frame>& stack) {
  constexpr int kMaxNamed = 8;
  std::string path = absl::StrCat("'", start->name(), "'");
  int length = 1;
  for (size_t depth = stack.size(); depth-- > 0;) {
    const Frame& frame = stack[depth];
    if (!frame.expanded) continue;
    if (frame.node == start) break;
    if (++length <= kMaxNamed) {
      absl::StrAppend(&path, " -> '", frame.node->name(), "'");
    }
  }
  return Invalid("the graph has a cycle: ", path,
                 length > kMaxNamed ? " -> ..." : "", " -> '", start->name(),
                 "'");
}

absl::StatusOr<std::vector<Node*>> SortDepthFirst(const Graph& graph) {
  enum class Mark : uint8_t { kNew, kOpen, kDone };
  HashMap<const Node*, Mark> marks;
  marks.reserve(graph.nodes().size());
  std::vector<Node*> order;
  std::vector<Frame> stack;
  for (const auto& root : graph.nodes()) {
    stack.push_back({root.get(), false});
    while (!stack.empty()) {
      const auto [node, expanded] = stack.back();
      Mark& mark = marks[node];
      if (expanded || mark == Mark::kDone) {
        if (expanded) order.push_back(node);
        mark = Mark::kDone;
        stack.pop_back();
        continue;
      }
      if (mark == Mark::kOpen) return CycleThrough(node, stack);
      mark = Mark::kOpen;
      stack.back().expanded = true;
      const auto first = static_cast<ptrdiff_t>(stack.size());
      ForEachPredecessor(*node, [&](Node* before) {
        stack.push_back({before, false});
      });
      std::reverse(stack.begin() + first, stack.end());
    }
  }
  return order;
}

}  // namespace

std::vector<Value*> CapturedValues(const Node& node) {
  HashSet<const Value*> seen;
  std::vector<Value*> captures;
  CollectCaptures(node, node.graph().depth(), seen, captures);
  return captures;
}

absl::StatusOr<std::vector<Node*>> TopologicalOrder(const Graph& graph) {
  // Most graphs are built in order, which ids show at a glance. An id stands
  // for a position only while the ids rise, and Graph::Absorb appends old ones.
  std::vector<Node*> order;
  order.reserve(graph.nodes().size());
  for (const auto& node : graph.nodes()) {
    bool in_order = order.empty() || order.back()->id() < node->id();
    ForEachPredecessor(*node, [&](const Node* before) {
      in_order &= before->id() < node->id();
    });
    if (!in_order) return SortDepthFirst(graph);
    order.push_back(node.get());
  }
  return order;
}

}  // namespace opforge
