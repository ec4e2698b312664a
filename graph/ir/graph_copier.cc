#include "graph/ir/graph_copier.h"

#include <utility>

#include "absl/container/inlined_vector.h"

namespace opforge {

std::unique_ptr<Graph> GraphCopier::NewGraphBeside(const Graph& relative,
                                                   std::string name) {
  return std::unique_ptr<Graph>(new Graph(std::move(name), relative, nullptr));
}

void GraphCopier::Copy(const Graph& from, Graph& to) {
  for (const auto& value : from.values()) CopyOf(value.get(), to);
  for (const Value* input : from.inputs()) {
    if (Value* copy = CopyOf(input, to)) to.MarkInput(copy);
  }
  for (const auto& node : from.nodes()) CopyNode(*node, to);
  for (const Value* output : from.outputs()) {
    Value* copy = CopyOf(output, to);
    to.AddOutput(copy != nullptr ? copy : to.AddValue(output->name()));
  }
  to.metadata() = from.metadata();
  Finish(from, to);
}

Value* GraphCopier::CopyOf(const Value* value, Graph& to) {
  if (value == nullptr) return nullptr;
  const auto [entry, is_new] = values_.try_emplace(value);
  if (!is_new) return entry->second;
  Value& copy = AddValue(*value, to);
  if (value->declared_type() != nullptr) {
    copy.DeclareType(CopyType(*value->declared_type()));
  }
  if (value->is_constant()) copy.ShareConstant(*value);
  copy.metadata() = value->metadata();
  return entry->second = &copy;
}

void GraphCopier::CopyNode(const Node& node, Graph& to) {
  const auto copies_of = [&](absl::Span<Value* const> values) {
    absl::InlinedVector<Value*, 8> copies;
    for (const Value* value : values) copies.push_back(CopyOf(value, to));
    return copies;
  };
  Node& copy =
      AddNode(node, copies_of(node.inputs()), copies_of(node.outputs()), to);
  copy.metadata() = node.metadata();
  for (const Attribute& attr : node.attrs()) {
    AttrValue value = CopyAttr(attr.value);
    if (value.has_value()) copy.SetAttr(attr.name, std::move(value));
  }
  const absl::Span<const int> inputs = node.dynamic_input_counts();
  const absl::Span<const int> outputs = node.dynamic_output_counts();
  if (!inputs.empty() || !outputs.empty()) {
    copy.SetDynamicCounts({inputs.begin(), inputs.end()},
                          {outputs.begin(), outputs.end()});
  }
  for (const Node::Subgraph& subgraph : node.subgraphs()) {
    Copy(*subgraph.graph, copy.AddSubgraph(subgraph.name));
  }
}

}  // namespace opforge
