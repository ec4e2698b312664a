#include "passes/parts/boundary.h"

#include <algorithm>

#include "graph/base/hash_table.h"
#include "graph/base/out_of_memory.h"
#include "graph/ir/topological_order.h"
#include "graph/status.h"
#include "passes/match.h"

namespace opforge {
namespace {

// Whether a part that reads `value` gets a copy of it, and so needs no input.
bool IsCopiedIntoParts(const Value& value) {
  if (value.producer() != nullptr) return IsLiteral(*value.producer());
  const Graph& graph = value.graph();
  return value.is_constant() &&
         (!value.is_input() ||
          (graph.parent() == nullptr && graph.lists_constants_as_inputs()));
}

// The innermost graph that the part touches, which must see all its values.
absl::StatusOr<const Graph*> GraphOf(const Part& part) {
  if (std::count(part.nodes.begin(), part.nodes.end(), nullptr) > 0) {
    return Invalid("a node of the part is null");
  }
  if (part.nodes.empty() && part.outputs.empty()) {
    return Invalid("a part needs a node or an output");
  }
  std::vector<Value*> values = part.outputs;
  values.insert(values.end(), part.inputs.begin(), part.inputs.end());
  const Graph* innermost =
      part.nodes.empty() ? nullptr : &part.nodes[0]->graph();
  for (const Value* value : values) {
    if (value == nullptr) return Invalid("a value of the part is null");
    if (innermost == nullptr || value->graph().depth() > innermost->depth()) {
      innermost = &value->graph();
    }
  }
  for (const Value* value : values) {
    if (IsVisible(*value, *innermost)) continue;
    return Invalid("'", value->name(), "' is not defined in graph '",
                   innermost->name(), "'");
  }
  for (const Node* node : part.nodes) {
    if (&node->graph() == innermost) continue;
    return Invalid(node->Describe(), " is not in graph '", innermost->name(),
                   "'");
  }
  return innermost;
}

absl::StatusOr<Part> FindPartOf(absl::Span<Node* const> nodes) {
  OPFORGE_ASSIGN_OR_RETURN(const Graph* home,
                           GraphOf({.nodes = {nodes.begin(), nodes.end()}}));
  const Graph& graph = *home;
  HashSet<const Node*> members;
  for (const Node* node : nodes) members.insert(node);
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> order,
                           TopologicalOrder(graph));
  Part part;
  HashSet<const Node*> downstream;
  for (Node* node : order) {
    const bool is_member = members.contains(node);
    const Node* outsider = nullptr;
    ForEachSource(*node, [&](const Node& source) {
      if (downstream.contains(&source)) outsider = &source;
      if (!is_member && (outsider != nullptr || members.contains(&source))) {
        downstream.insert(node);
      }
    });
    if (!is_member) continue;
    if (outsider != nullptr) {
      return Invalid("a path leaves the part, and enters it again from ",
                     outsider->Describe(), " to ", node->Describe());
    }
    part.nodes.push_back(node);
  }
  FindBoundaries(graph, {&part, 1});
  return part;
}

absl::StatusOr<Part> FindPartBetween(absl::Span<Value* const> inputs,
                                     absl::Span<Value* const> outputs) {
  Part part = {.inputs = {inputs.begin(), inputs.end()},
               .outputs = {outputs.begin(), outputs.end()}};
  OPFORGE_ASSIGN_OR_RETURN(const Graph* graph, GraphOf(part));
  HashSet<const Value*> given;
  for (const Value* input : inputs) given.insert(input);

  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Node*> order,
                           TopologicalOrder(*graph));
  HashSet<const Node*> needed;
  const auto need = [&](absl::Span<Value* const> values) {
    for (const Value* value : values) {
      if (given.contains(value) || IsCopiedIntoParts(*value)) continue;
      needed.insert(value->producer());
    }
  };
  need(outputs);
  for (auto next = order.rbegin(); next != order.rend(); ++next) {
    Node& node = **next;
    if (!needed.contains(&node)) continue;
    part.nodes.push_back(&node);
    need(ValuesReadBy(node));
    for (const Node* first : node.control_inputs()) needed.insert(first);
  }
  std::reverse(part.nodes.begin(), part.nodes.end());
  OPFORGE_RETURN_IF_ERROR(CheckPart(part).status());
  return part;
}

}  // namespace

bool IsLiteral(const Node& node) {
  return node.num_inputs() == 0 && IsOp(&node, "Constant") &&
         node.control_inputs().empty();
}

std::vector<Value*> ValuesReadBy(const Node& node) {
  std::vector<Value*> values(node.inputs().begin(), node.inputs().end());
  std::erase(values, nullptr);
  for (Value* captured : CapturedValues(node)) values.push_back(captured);
  return values;
}

void ForEachSource(const Node& node, absl::FunctionRef<void(Node&)> visit) {
  for (const Value* value : ValuesReadBy(node)) {
    Node* producer = value->producer();
    if (producer != nullptr && &value->graph() == &node.graph() &&
        !IsLiteral(*producer)) {
      visit(*producer);
    }
  }
  for (Node* first : node.control_inputs()) {
    if (!IsLiteral(*first)) visit(*first);
  }
}

void FindBoundaries(const Graph& graph, absl::Span<Part> parts) {
  std::vector<const Part*> parts_by_node(graph.node_id_limit());
  for (const Part& part : parts) {
    for (const Node* node : part.nodes) parts_by_node[node->id()] = &part;
  }
  const auto part_giving = [&](const Value& value) {
    const Node* producer = value.producer();
    return producer != nullptr ? parts_by_node[producer->id()] : nullptr;
  };

  std::vector<bool> leaves(graph.value_id_limit());
  for (const Value* output : graph.outputs()) leaves[output->id()] = true;
  for (const auto& node : graph.nodes()) {
    const Part* part = parts_by_node[node->id()];
    for (const Value* value : ValuesReadBy(*node)) {
      if (part_giving(*value) != part) leaves[value->id()] = true;
    }
    // A Session runs only what its outputs need.
    for (const Node* first : node->control_inputs()) {
      if (parts_by_node[first->id()] != part && first->output() != nullptr) {
        leaves[first->output()->id()] = true;
      }
    }
  }

  std::vector<const Part*> last_reader(graph.value_id_limit());
  for (Part& part : parts) {
    for (const Node* node : part.nodes) {
      for (Value* value : ValuesReadBy(*node)) {
        if (part_giving(*value) != &part && !IsCopiedIntoParts(*value) &&
            std::exchange(last_reader[value->id()], &part) != &part) {
          part.inputs.push_back(value);
        }
      }
      for (Value* output : node->outputs()) {
        if (output != nullptr && leaves[output->id()]) {
          part.outputs.push_back(output);
        }
      }
    }
  }
}

absl::StatusOr<const Graph*> CheckPart(const Part& part) {
  OPFORGE_ASSIGN_OR_RETURN(const Graph* graph, GraphOf(part));
  HashSet<const Value*> present;
  for (const Value* input : part.inputs) {
    if (present.insert(input).second) continue;
    return Invalid("'", input->name(), "' is listed twice among the inputs");
  }
  const auto require = [&](absl::Span<Value* const> values) {
    for (const Value* value : values) {
      if (present.contains(value) || IsCopiedIntoParts(*value)) continue;
      return Invalid("the part needs '", value->name(),
                     "', which is not among its inputs");
    }
    return absl::OkStatus();
  };
  HashSet<const Node*> seen;
  for (const Node* node : part.nodes) {
    if (!seen.insert(node).second) {
      return Invalid(node->Describe(), " is listed twice");
    }
    OPFORGE_RETURN_IF_ERROR(require(ValuesReadBy(*node)));
    for (const Value* output : node->outputs()) present.insert(output);
  }
  OPFORGE_RETURN_IF_ERROR(require(part.outputs));
  return graph;
}

absl::StatusOr<Part> PartOf(absl::Span<Node* const> nodes) {
  return CatchOutOfMemory([&] { return FindPartOf(nodes); });
}

absl::StatusOr<Part> PartBetween(absl::Span<Value* const> inputs,
                                 absl::Span<Value* const> outputs) {
  return CatchOutOfMemory([&] { return FindPartBetween(inputs, outputs); });
}

}  // namespace opforge
