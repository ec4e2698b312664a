#include "ge/builder/walk.h"

#include <algorithm>
#include <utility>

#include "graph/base/hash_table.h"

namespace ge {
namespace {

std::vector<OperatorState*> NamedOperators(const GraphState& graph) {
  std::vector<OperatorState*> ops;
  for (const auto* named : {&graph.inputs, &graph.added, &graph.targets}) {
    ops.insert(ops.end(), named->begin(), named->end());
  }
  for (const GraphState::Output& output : graph.outputs) {
    ops.push_back(output.source.op);
  }
  return ops;
}

}  // namespace

std::vector<Source> SourcesOf(const OperatorState& op) {
  std::vector<Source> sources = op.control_inputs;
  for (const Position at : op.inputs.All()) {
    const Source& source = op.inputs.at(at).source;
    if (source.op != nullptr) sources.push_back(source);
  }
  return sources;
}

std::vector<OperatorState*> FindEnds(const GraphState& graph) {
  std::vector<OperatorState*> ends = ConnectedOperators(graph);
  opforge::HashSet<const OperatorState*> used;
  for (const OperatorState* op : ends) {
    for (const Source& source : SourcesOf(*op)) used.insert(source.op);
  }
  std::erase_if(ends, [&](const OperatorState* op) {
    return used.contains(op) || op->ends_a_subgraph || op->is_data();
  });
  return ends;
}

std::vector<OperatorState*> ConnectedOperators(const GraphState& graph) {
  std::vector<OperatorState*> found;
  opforge::HashSet<const OperatorState*> seen;
  const auto reach = [&](OperatorState* op) {
    if (seen.insert(op).second) found.push_back(op);
  };
  for (OperatorState* op : NamedOperators(graph)) reach(op);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (size_t i = 0; i < found.size(); ++i) {
    const OperatorState& op = *found[i];
    for (const Source& source : SourcesOf(op)) reach(source.op);
    std::for_each(op.consumers.begin(), op.consumers.end(), reach);
  }
  return found;
}

std::vector<OperatorState*> HeldOperators(const GraphState& graph,
                                          bool with_subgraphs) {
  std::vector<OperatorState*> found;
  opforge::HashSet<const OperatorState*> seen;
  const auto add_with_sources = [&](OperatorState* root) {
    // The flag says that the operator's sources have been added.
    std::vector<std::pair<OperatorState*, bool>> stack = {{root, false}};
    while (!stack.empty()) {
      const auto [op, is_ready] = stack.back();
      stack.pop_back();
      if (is_ready) found.push_back(op);
      if (!seen.insert(op).second) continue;
      stack.emplace_back(op, true);
      for (const Source& source : SourcesOf(*op)) {
        stack.emplace_back(source.op, false);
      }
    }
  };
  const auto add_graph = [&](const GraphState& each) {
    for (OperatorState* op : NamedOperators(each)) add_with_sources(op);
    if (!each.outputs.empty() || !each.targets.empty()) return;
    for (OperatorState* op : FindEnds(each)) add_with_sources(op);
  };
  add_graph(graph);
  for (size_t i = 0; with_subgraphs && i < found.size(); ++i) {
    for (const auto& [name, instances] : found[i]->subgraphs) {
      for (const GraphState* subgraph : instances) {
        if (subgraph != nullptr) add_graph(*subgraph);
      }
    }
  }
  return found;
}

}  // namespace ge
